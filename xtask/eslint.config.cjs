// Run from the repository's root. This is CommonJS so that NODE_PATH can lead to the packages.

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["**/target/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["crates/**"], languageOptions: { globals: globals.browser } },
  // Playwright runs some of a test's functions in the page.
  { files: ["xtask/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
