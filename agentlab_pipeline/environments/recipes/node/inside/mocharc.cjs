// The project's own Mocha settings, without its reporter, and without its files where others are given.
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const fromProject = createRequire(`${process.cwd()}/`);
const cli = path.join(path.dirname(fromProject.resolve("mocha/package.json")), "lib/cli");
const { findConfig, loadConfig } = require(path.join(cli, fs.existsSync(`${cli}/config.cjs`) ? "config.cjs" : "config.js"));

const file = process.env.OWN_MOCHA_CONFIG || findConfig();
const settings = { ...fromProject("./package.json").mocha, ...(file ? loadConfig(file) : {}) };
const unwanted = process.env.FILES_GIVEN ? /^(reporter|spec$)/ : /^reporter/;
module.exports = Object.fromEntries(Object.entries(settings).filter(([key]) => !unwanted.test(key)));
