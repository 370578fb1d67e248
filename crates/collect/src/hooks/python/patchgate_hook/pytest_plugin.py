"""Plugins that record pytest's plan, its verdicts and the lines that its tests run."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from typing import Any

import pytest

from . import journal, meter, places, recorder
from .pytest_names import Names
from .run import Failure, Run, main_module

# The outcomes that pytest-rerunfailures and pytest-retry give to a failure before another try.
RETRIED = ("rerun", "retried")
# xdist's name for the phase in which a worker died.
CRASHED = "???"
# The options in which pytest-randomly and pytest-random-order keep their seeds, and the variable that passes them on.
SEEDS = ("randomly_seed", "random_order_seed")
SEEDS_VARIABLE = "PATCHGATE_PYTEST_SEEDS"

is_worker_busy = False


def prepare(make_config: Callable[[list[object]], Any]) -> Any:
    """Has pytest set itself up with our plugins, unless a test started it."""
    global is_worker_busy
    is_worker = places.VARIABLES.get(places.INSIDE) == places.WORKERS
    if Run.current or is_worker_busy:
        return make_config([])
    is_worker_busy = is_worker
    os.environ[places.INSIDE] = places.TESTS
    names = Names()
    run = None if is_worker else Run("pytest", is_program=is_program(), root=places.ROOT)
    plugins: list[object] = [Lines(names), Causes(), *([Verdicts(run, names)] if run else [])]
    if places.IS_TRIAL:
        from .pytest_trial import Chooser

        plugins.append(Chooser(run, names, SEEDS_VARIABLE))
    else:
        meter.start()
    try:
        return make_config(plugins)
    except BaseException as error:
        if run:
            end_by_exception(run, error)
        raise


def is_program() -> bool:
    """Whether the process is pytest and nothing else, and no script that calls it."""
    main = main_module()
    name = main.__spec__.name if main.__spec__ else os.path.basename(getattr(main, "__file__", ""))
    return name in ("pytest.__main__", "pytest", "py.test", "pytest-3")


def end_by_exception(run: Run, error: BaseException) -> None:
    is_conftest = type(error).__name__ == "ConftestImportFailure"
    if is_conftest:
        run.crash(os.path.relpath(getattr(error, "path", "conftest.py"), places.ROOT), error.__cause__ or error)
    elif isinstance(error, pytest.UsageError):
        run.error("pytest", "\n".join(map(str, error.args)))
    else:
        run.crash("pytest", error)
    if is_conftest or isinstance(error, pytest.UsageError):
        end(run, pytest.ExitCode.USAGE_ERROR)
    else:
        end(run, pytest.ExitCode.INTERNAL_ERROR if type(error).__name__ == "PluginImportFailure" else 1)


def end(run: Run, status: int) -> None:
    run.end(int(status))
    if places.IS_TRIAL:
        from . import server

        if server.is_child:
            server.leave(status)


class Causes:
    """Adds to a failure's report, in the process that ran the test, what the report may lack."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo or not call.excinfo or not outcome.get_result().failed:
            return
        report = outcome.get_result()
        report.patchgate_kind = call.excinfo.typename
        if item.config.getoption("tbstyle", "") in ("no", "line") and hasattr(report.longrepr, "reprcrash"):
            report.patchgate_text = str(call.excinfo.getrepr(style="short"))


def failure_of(report: Any) -> Failure:
    text = getattr(report, "patchgate_text", None) or str(report.longrepr)
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        message = crash.message
    elif hasattr(report.longrepr, "reprlocation_lines"):
        # A doctest: its numbered source, and then what was expected and what came.
        lines = [line for _, lines in report.longrepr.reprlocation_lines for line in lines]
        message = "\n".join(line for line in lines if not line[:3].isdigit())
    else:
        # Of a fixture that was not found, only the first line is about the test.
        message = getattr(report.longrepr, "errorstring", "").partition("\n")[0] or text
    return Failure(getattr(report, "patchgate_kind", ""), message, text)


class Verdicts:
    """Lives in the controller, which hears of every worker's tests and crashes."""

    def __init__(self, run: Run, names: Names) -> None:
        self.run = run
        self.names = names
        self.config: Any = None
        self.top = ""
        self.is_planned = False
        # For each running test, the reports of its latest try, and the failures of earlier ones.
        self.reports: dict[str, list[Any]] = {}
        self.retried: dict[str, list[Failure]] = {}
        self.interruption = ""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        self.config = config
        self.top = str(getattr(config, "rootpath", None) or config.rootdir)
        outcome = yield
        finish_coverage(config)
        if outcome.excinfo:
            end_by_exception(self.run, outcome.excinfo[1])
        else:
            status = outcome.get_result() or 0
            self.explain(status)
            end(self.run, status)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        options = vars(self.config.option)
        seeds = {name: options[name] for name in SEEDS if isinstance(options.get(name), (int, str))}
        self.run.details["rootdir"] = self.top
        self.run.announce(**{SEEDS_VARIABLE: journal.System.encode(seeds)})
        if self.config.pluginmanager.hasplugin("dsession"):
            self.names.has_groups = options.get("dist") == "loadgroup"
            os.environ.update(places.with_hook({**os.environ, places.INSIDE: places.WORKERS}))
            if meter.current:
                os.environ[places.SPOOL] = meter.current.spool

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.run.error(report.nodeid or "collection", str(report.longrepr))
        elif report.skipped:
            self.run.start(self.names.of(report.nodeid))
            self.run.result(self.names.of(report.nodeid), "skipped", [], file=self.file_of(report.nodeid))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: Any) -> None:
        if not self.config.pluginmanager.hasplugin("dsession"):
            self.plan([item.nodeid for item in session.items])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.plan(ids)

    def plan(self, nodeids: list[str]) -> None:
        if not self.is_planned and not self.only_lists():
            self.is_planned = True
            self.names.learn(nodeids)
            self.run.plan([self.names.of(nodeid) for nodeid in nodeids])

    def only_lists(self) -> bool:
        """Whether pytest was asked to show tests or fixtures, and to run none."""
        listing = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")
        return any(getattr(self.config.option, name, False) for name in listing)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if nodeid not in self.reports and self.is_planned:
            self.reports[nodeid] = []
            self.run.start(self.names.of(nodeid))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if not self.is_planned:
            return
        self.pytest_runtest_logstart(report.nodeid)
        reports = self.reports[report.nodeid]
        if report.outcome in RETRIED:
            self.retried[report.nodeid] = [failure_of(report)]
            reports.clear()
        else:
            reports.append(report)
            if report.when == CRASHED:
                self.pytest_runtest_logfinish(report.nodeid)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        reports = self.reports.get(nodeid, [])
        failures = [failure_of(report) for report in reports if report.failed]
        own = [report for report in reports if not hasattr(report, "context")]
        is_skipped = any(report.skipped for report in own)
        # A try that is going to be repeated has no verdict yet.
        if not (failures or is_skipped or any(report.when == "call" for report in own)):
            return
        del self.reports[nodeid]
        earlier = self.retried.pop(nodeid, [])
        status = "failed" if failures else "skipped" if is_skipped else "flaky" if earlier else "passed"
        worker = getattr(reports[0], "node", None)
        self.run.result(
            self.names.of(nodeid),
            status,
            failures or earlier,
            file=self.file_of(nodeid),
            seconds=sum(report.duration for report in own),
            lane=worker.gateway.id if worker else "",
        )

    def file_of(self, nodeid: str) -> str:
        return f"{self.top}/{nodeid.partition('::')[0]}"

    def pytest_internalerror(self, excrepr: object) -> None:
        self.run.error("pytest", str(excrepr))

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        self.interruption = str(excinfo.exconly())

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        # Some projects leave from this hook with `os._exit`, to be rid of threads.
        session = self.config.pluginmanager.getplugin("session")
        if session and self.is_planned:
            self.explain(session.exitstatus)
            journal.write("end", status=int(session.exitstatus))

    def explain(self, status: int) -> None:
        """Tells of each cause of a failing status that is no failed test."""
        if status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            return
        cov = self.config.pluginmanager.getplugin("_cov")
        least = cov and cov.options.cov_fail_under
        if least and cov.cov_total is not None:
            from coverage.results import should_fail_under

            if should_fail_under(cov.cov_total, least, getattr(cov.options, "cov_precision", None) or 0):
                self.run.error("coverage", f"the total of {cov.cov_total:.2f}% is less than fail-under={least:g}")
        # Errors in collection and xdist's fail-fast end as an interruption.
        is_usual = status == pytest.ExitCode.TESTS_FAILED or "Interrupted: " in self.interruption
        if not (is_usual and self.run.has_failures) and not self.reports:
            self.run.error("pytest", self.interruption or f"pytest exited with status {int(status)}")


class Lines:
    """Lives in every process."""

    def __init__(self, names: Names) -> None:
        self.names = names

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        options = early_config.known_args_namespace
        has_own = getattr(options, "cov_source", None) or getattr(options, "no_cov", False)
        is_shard = "PATCHGATE_KEEP" in places.VARIABLES and recorder.HAS_MONITORING
        if places.IS_TRIAL:
            meter.start()
        elif has_own and not is_shard:
            meter.discard()
        if meter.current and not has_own:
            with meter.attempt():
                meter.current.begin_run()
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: Any) -> None:
        if meter.current and meter.current.by_test:
            self.names.has_groups |= getattr(session.config.option, "loadgroup", False)
            self.names.learn(item.nodeid for item in session.items)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        if meter.current:
            meter.current.begin_test()
        yield
        if meter.current and meter.current.by_test:
            meter.current.end_test(self.names.of(item.nodeid)._asdict())

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        # A worker's lines must be on disk before the controller hears that it is done.
        if is_worker_busy and meter.current:
            meter.current.finish()


def finish_coverage(config: Any) -> None:
    if meter.current:
        meter.current.finish()
    controller = getattr(config.pluginmanager.getplugin("_cov"), "cov_controller", None)
    if controller and not config.option.collectonly:
        from . import report

        with meter.attempt():
            report.write_from(controller.cov)
