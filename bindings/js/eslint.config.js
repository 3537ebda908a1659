import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["dist", "example/bundle.js"] },
  js.configs.recommended,
  { files: ["test/**/*.js"], languageOptions: { globals: globals.node } },
  { files: ["test/*.ts"], extends: [typescript.configs.recommended] },
  { files: ["example/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }] },
  },
);
