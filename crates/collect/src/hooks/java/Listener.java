package patchgate;

import static patchgate.Journal.field;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Records the verdict of each test on the JUnit Platform, and cuts JaCoCo's probes at its start and end. */
public final class Listener implements TestExecutionListener {
    /** Tests of JUnit extensions launch the platform themselves. Only the outermost launch counts. */
    private static Listener outermost;
    private static final Set<String> FAILED = new HashSet<>();

    private final Map<String, Long> running = new HashMap<>();
    private TestPlan plan;
    private boolean overlapped;

    public synchronized void testPlanExecutionStarted(TestPlan started) {
        plan = started;
        if (outermost == null) outermost = this;
    }

    public synchronized void testPlanExecutionFinished(TestPlan finished) {
        if (outermost == this) outermost = null;
    }

    public synchronized void executionSkipped(TestIdentifier test, String reason) {
        if (outermost != this) return;
        Set<TestIdentifier> children = plan.getChildren(test);
        if (children.isEmpty()) Journal.write("result", identify(test) + "," + field("status", "skipped"));
        for (TestIdentifier child : children) executionSkipped(child, reason);
    }

    public synchronized void executionStarted(TestIdentifier test) {
        if (outermost != this || !test.isTest()) return;
        if (!running.isEmpty() && !overlapped) {
            overlapped = true;
            Journal.write("note", field("text", "no per-test coverage: tests ran in parallel within one JVM"));
        }
        if (!overlapped) Probes.take("");
        running.put(test.getUniqueId(), System.nanoTime());
        Journal.write("start", identify(test));
    }

    public synchronized void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (outermost != this) return;
        boolean failed = result.getStatus() == TestExecutionResult.Status.FAILED;
        String failure = failed ? describe(result.getThrowable().orElse(new AssertionError())) : "";
        Long started = running.remove(test.getUniqueId());
        if (started == null) {
            if (failed) Journal.write("error", field("name", test.getLegacyReportingName()) + failure);
            return;
        }
        String id = identify(test);
        if (!overlapped) Probes.take(id);
        if (failed) FAILED.add(test.getUniqueId());
        String retry = ",\"is_retry\":" + FAILED.contains(test.getUniqueId());
        String status = failed ? "failed" : result.getStatus() == TestExecutionResult.Status.ABORTED ? "skipped" : "passed";
        double seconds = (System.nanoTime() - started) / 1e9;
        Journal.write("result", id + "," + field("status", status) + ",\"seconds\":" + seconds + retry + failure);
    }

    private static String describe(Throwable error) {
        StringWriter trace = new StringWriter();
        error.printStackTrace(new PrintWriter(trace));
        return "," + field("kind", error.getClass().getName()) + "," + field("message", error.getMessage())
                + "," + field("text", trace.toString());
    }

    /** A unique id reads [engine:junit-jupiter]/[class:a.B]/[nested-class:C]/[method:d()]. */
    private static String identify(TestIdentifier test) {
        String classname = "";
        for (String segment : test.getUniqueId().split("/")) {
            String value = segment.substring(segment.indexOf(':') + 1, segment.length() - 1);
            if (segment.matches("\\[(engine|class|class-template|runner|spec):.*")) classname = value;
            if (segment.startsWith("[nested-class:")) classname += "$" + value;
        }
        return field("classname", classname) + "," + field("name", test.getLegacyReportingName());
    }
}
