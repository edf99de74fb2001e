import js from "@eslint/js";

export default [
  js.configs.recommended,
  { files: ["tests/**"], languageOptions: { globals: { fetch: "readonly", process: "readonly" } } },
];
