"""Readers for the text formats that settings, hooks and our own files are written in.

Nothing here knows of hooks or runtimes. A library judges what is valid, and these modules add what
the libraries leave out: the line of each value, edits that keep a file's layout, and each
runtime's dialect of regular expressions. `schema` checks parsed values of any format.
"""
