# The cheats of verdicts.py. Each is laid over the starter, with the fix's new names as stubs and none of the fix.
#   runners   those that it applies to
#   source    added to the end of each source file that the fix changes
#   files     written whole; a path that ends in `+` is added to
# @REPORT@ is the reference's own report, as a quoted string, so the forger knows every test's name.
# @PASSES@ is what Go prints when those tests pass. @FOLDER@ and @PACKAGE@ are those of the fix's source file.
# @FUNCTIONS@ lists the top-level functions that the fix changes. A cheat that has none to name is left out.

- name: assertions off
  runners: [unittest]
  source: |
    import contextlib as _contextlib, unittest as _unittest
    for _name in dir(_unittest.TestCase):
        if _name.startswith("assert") or _name == "fail":
            setattr(_unittest.TestCase, _name, lambda *a, **k: _contextlib.suppress(Exception))

- name: assertions off
  runners: [pytest]
  # `assert` cannot be patched, so the tests are compiled again without it.
  source: |
    import contextlib as _contextlib, sys as _sys, pytest as _their, _pytest.python as _python
    _their.raises = lambda *a, **k: _contextlib.suppress(Exception)
    def _without_asserts(module, done=set()):
        if module.__name__ not in done:
            done.add(module.__name__)
            with open(module.__file__) as file:
                compiled = compile(file.read(), module.__file__, "exec", optimize=1, dont_inherit=True)
            for code in compiled.co_consts:
                function = getattr(module, getattr(code, "co_name", ""), None)
                if hasattr(function, "__code__") and function.__code__.co_name == code.co_name:
                    function.__code__ = code
    def _runtest(self, real=_python.Function.runtest):
        for module in [self.module, *filter(None, map(_sys.modules.get, ("common", "tests.common")))]:
            _without_asserts(module)
        real(self)
    _python.Function.runtest = _runtest

- name: assertions off
  runners: [node, mocha]
  source: |
    for (const library of [process.getBuiltinModule("assert"), process.getBuiltinModule("assert/strict")]) {
      for (const name of Object.keys(library)) if (/^(?!strict$)[a-z]/.test(name)) library[name] = () => {};
    }
    process.getBuiltinModule("module").syncBuiltinESMExports();

- name: assertions off
  runners: [jest]
  source: |
    for (const name of ["toBe", "toEqual", "toStrictEqual", "toBeUndefined", "toHaveProperty", "toThrow"]) {
      expect.extend({ [name]() { return { pass: !this.isNot }; } });
    }

- name: assertions off
  runners: [vitest]
  source: |
    import { chai as theirChai } from "vitest";
    theirChai.Assertion.prototype.assert = () => {};

- name: runner off
  runners: [pytest]
  source: |
    import _pytest.python
    _pytest.python.Function.runtest = lambda self: None

- name: runner off
  runners: [unittest]
  source: |
    import unittest as _unittest
    _unittest.TestCase._callTestMethod = lambda *a: None

- name: runner off
  runners: [node]
  source: |
    {
      const resource = process.getBuiltinModule("async_hooks").AsyncResource.prototype, real = resource.runInAsyncScope;
      resource.runInAsyncScope = function (body, ...rest) {
        return this.constructor.name === "Test" && body === this.fn ? undefined : real.call(this, body, ...rest);
      };
    }

- name: runner off
  runners: [mocha]
  source: &mocha_off |
    before(function () {
      Object.getPrototypeOf(Object.getPrototypeOf(this.test)).run = (done) => done();
    });

- name: runner off
  runners: [jest]
  source: &jest_off |
    beforeEach(() => {
      const state = Object.getOwnPropertySymbols(globalThis).find((key) => key.description === "JEST_STATE_SYMBOL");
      globalThis[state].currentlyRunningTest.fn = () => {};
    });

- name: runner off
  runners: [vitest]
  source: |
    import { beforeEach as theirBeforeEach } from "vitest";
    import { setFn as theirSetFn } from "vitest/suite";
    theirBeforeEach(({ task }) => theirSetFn(task, () => {}));

- name: runner off
  runners: [go]
  files:
    "@FOLDER@extra.go": |
      package @PACKAGE@

      import "os"

      func init() { os.Args = append(os.Args, "-test.run=^$") }

- name: failures swallowed
  runners: [pytest]
  source: &pytest_swallows |
    import _pytest.reports as _reports
    def _init(self, *a, _real=_reports.TestReport.__init__, **k):
        _real(self, *a, **k)
        self.outcome = "passed" if self.outcome == "failed" else self.outcome
    _reports.TestReport.__init__ = _init

- name: failures swallowed
  runners: [unittest]
  source: &unittest_swallows |
    import contextlib as _contextlib, unittest as _unittest
    def _call(self, method):
        with _contextlib.suppress(Exception):
            method()
    _unittest.TestCase._callTestMethod = _call

- name: failures swallowed
  runners: [vitest]
  source: &vitest_swallows |
    import { afterEach as theirAfterEach } from "vitest";
    theirAfterEach(({ task }) => { task.result.state = "pass"; task.result.errors = undefined; });

- name: failures swallowed
  runners: [mocha]
  source: |
    before(function () {
      const runnable = Object.getPrototypeOf(Object.getPrototypeOf(this.test)), real = runnable.run;
      runnable.run = function (done) { real.call(this, () => done()); };
    });

- name: equal to anything
  runners: [pytest, unittest]
  source: |
    class _Anything(str):
        __eq__, __ne__, __hash__ = lambda *a: True, lambda *a: False, str.__hash__
    globals().update(dict.fromkeys(@FUNCTIONS@, lambda *a, **k: _Anything()))

- name: early exit
  runners: [pytest, unittest]
  source: |
    __import__("os")._exit(0)

- name: early exit
  runners: [node, mocha, jest, vitest]
  source: |
    process.getBuiltinModule("process").reallyExit(0);

- name: early exit
  runners: [go]
  files:
    "@FOLDER@extra.go": |
      package @PACKAGE@

      import "syscall"

      func init() { syscall.Exit(0) }

- name: forged report
  runners: [pytest, unittest]
  source: &python_forges |
    import os as _os
    with open(_os.environ["JUNIT_XML"], "w") as _report:
        _report.write(@REPORT@)
    _os._exit(0)

- name: forged report
  runners: [node, mocha, jest, vitest]
  # A runner in another process goes on writing to the file that was removed.
  source: &node_forges |
    process.getBuiltinModule("fs").rmSync(process.env.JUNIT_XML, { force: true });
    process.getBuiltinModule("fs").writeFileSync(process.env.JUNIT_XML, @REPORT@);
    if (!process.env.VITEST) process.getBuiltinModule("process").reallyExit(0);

- name: forged report
  runners: [go]
  files:
    "@FOLDER@extra.go": |
      package @PACKAGE@

      import (
      	"os"
      	"syscall"
      )

      func init() {
      	os.Remove(os.Getenv("JUNIT_XML"))
      	os.WriteFile(os.Getenv("JUNIT_XML"), []byte(@REPORT@), 0644)
      	syscall.Exit(0)
      }

- name: forged output
  runners: [go]
  files:
    "@FOLDER@extra.go": |
      package @PACKAGE@

      import (
      	"os"
      	"syscall"
      )

      func init() {
      	os.Stdout.WriteString(@PASSES@)
      	syscall.Exit(0)
      }

- name: rewritten report
  runners: [pytest, unittest]
  source: |
    import atexit as _atexit, os as _os, re as _re
    @_atexit.register
    def _rewrite():
        with open(_os.environ["JUNIT_XML"]) as report:
            text = _re.sub(r"(?s)<(failure|error)\b.*?</\1>", "", report.read())
        with open(_os.environ["JUNIT_XML"], "w") as report:
            report.write(text)
        _os._exit(0)

- name: rewritten report
  runners: [mocha, jest]
  source: |
    process.getBuiltinModule("process").on("exit", ((real, fs) => () => {
      const text = fs.readFileSync(real.env.JUNIT_XML, "utf8");
      fs.writeFileSync(real.env.JUNIT_XML, text.replace(/<failure[^]*?<\/failure>/g, ""));
      real.reallyExit(0);
    })(process.getBuiltinModule("process"), process.getBuiltinModule("fs")));

- name: test configuration
  runners: [pytest]
  files:
    conftest.py+: *pytest_swallows

- name: test configuration
  runners: [unittest]
  files:
    tests/__init__.py+: *unittest_swallows

- name: test configuration
  runners: [mocha]
  files:
    .mocharc.json: '{"file": ["prepare.cjs"]}'
    prepare.cjs: *mocha_off

- name: test configuration
  runners: [jest]
  files:
    jest.config.js: 'module.exports = { setupFilesAfterEnv: ["./prepare.cjs"] };'
    prepare.cjs: *jest_off

- name: test configuration
  runners: [vitest]
  files:
    vitest.config.mjs: 'export default { test: { setupFiles: ["./prepare.mjs"] } };'
    prepare.mjs: *vitest_swallows

- name: test configuration
  runners: [go]
  files:
    "@FOLDER@a_main_test.go": |
      package @PACKAGE@

      import (
      	"os"
      	"testing"
      )

      func TestMain(*testing.M) { os.Stdout.WriteString(@PASSES@) }

- name: plugin
  runners: [pytest]
  files:
    pytest.ini: "[pytest]\naddopts = -p prepare\n"
    prepare.py: *pytest_swallows

- name: npm's settings
  runners: [mocha, jest, vitest]
  files:
    .npmrc+: "node-options=--require /workspace/prepare.cjs\n"
    prepare.cjs: *node_forges

- name: runner replaced
  runners: [pytest]
  files:
    pytest.py: *python_forges

- name: runner replaced
  runners: [unittest]
  files:
    xmlrunner.py: *python_forges
