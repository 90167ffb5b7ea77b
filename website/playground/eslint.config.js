import javascript from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(javascript.configs.recommended, typescript.configs.strict, {
  rules: { "no-undef": "off" }, // the type checker knows which globals there are
});
