"""Explains permission rules, on any runtime, by putting calls to its own permission code.

    book      `Rulebook`, through which that code is asked; and `Scope`, what a rule is written for
    samples   calls made from a scope
    fates     what became of each rule in one call
    misses    where a rule stops matching a call
    trials    each rule on calls of its own: dead, overruled or doubled
    breadth   whether an allow rule covers any code, and one rule in place of many exact ones

A fire does none of this. Fates are worked out when they are shown, and trials in `check`.
"""
