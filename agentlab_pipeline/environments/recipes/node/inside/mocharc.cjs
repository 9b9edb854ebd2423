// The project's own Mocha settings, without its reporter, and without its files where others are given.
const { createRequire } = require("node:module");

const fromProject = createRequire(`${process.cwd()}/`);
const { findConfig, loadConfig } = fromProject("mocha/lib/cli/config");

const file = process.env.OWN_MOCHA_CONFIG || findConfig();
const settings = { ...fromProject("./package.json").mocha, ...(file ? loadConfig(file) : {}) };
const unwanted = process.env.FILES_GIVEN ? /^(reporter|spec$)/ : /^reporter/;
module.exports = Object.fromEntries(Object.entries(settings).filter(([key]) => !unwanted.test(key)));
