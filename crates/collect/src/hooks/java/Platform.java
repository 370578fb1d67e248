package patchgate;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Listens to the JUnit Platform, with whatever engines it has. */
public final class Platform implements TestExecutionListener {
    private final Set<String> reported = new HashSet<>();
    private TestPlan plan;

    /** Tests of extensions launch the platform themselves, and its engines start other frameworks. */
    static final class Outermost {
        static final AtomicReference<Object> LISTENER = new AtomicReference<>();
    }

    private boolean counts() {
        return Outermost.LISTENER.get() == this;
    }

    public synchronized void testPlanExecutionStarted(TestPlan started) {
        if (Recorder.isInTest() || !Outermost.LISTENER.compareAndSet(null, this)) return;
        plan = started;
        reported.clear();
        Recorder.begin();
        List<String> ids = new ArrayList<>();
        for (TestIdentifier engine : plan.getRoots()) addTests(engine, ids);
        Recorder.plan(ids);
    }

    private void addTests(TestIdentifier node, List<String> ids) {
        if (node.isTest()) ids.add(id(node));
        for (TestIdentifier child : plan.getChildren(node)) addTests(child, ids);
    }

    public synchronized void testPlanExecutionFinished(TestPlan finished) {
        Outermost.LISTENER.compareAndSet(this, null);
    }

    public synchronized void executionSkipped(TestIdentifier node, String reason) {
        if (!counts()) return;
        // A disabled parameterized test is a container with nothing in it.
        if (plan.getChildren(node).isEmpty()) finish(node, "skipped", null);
        skipUnreported(node);
    }

    private void skipUnreported(TestIdentifier container) {
        for (TestIdentifier child : plan.getChildren(container)) {
            if (!reported.contains(child.getUniqueId())) executionSkipped(child, "");
        }
    }

    public synchronized void executionStarted(TestIdentifier node) {
        if (counts() && node.isTest()) Recorder.start(id(node));
    }

    public synchronized void executionFinished(TestIdentifier node, TestExecutionResult result) {
        if (!counts()) return;
        boolean failed = result.getStatus() == TestExecutionResult.Status.FAILED;
        boolean aborted = result.getStatus() == TestExecutionResult.Status.ABORTED;
        Throwable error = result.getThrowable().orElse(null);
        if (node.isTest()) finish(node, failed ? "failed" : aborted ? "skipped" : "passed", error);
        else if (failed) Recorder.error(node.getLegacyReportingName(), error);
        if (aborted) skipUnreported(node);
        reported.add(node.getUniqueId());
    }

    private void finish(TestIdentifier test, String status, Throwable error) {
        reported.add(test.getUniqueId());
        Recorder.finish(id(test), classname(test), status, error, true);
    }

    private static String id(TestIdentifier test) {
        return Names.id("platform", test.getUniqueId(), classname(test), test.getLegacyReportingName());
    }

    /** A unique id reads [engine:junit-jupiter]/[class:a.B]/[nested-class:C]/[method:d()]. */
    private static String classname(TestIdentifier test) {
        String classname = "";
        for (String segment : test.getUniqueId().split("/")) {
            String value = segment.substring(segment.indexOf(':') + 1, segment.length() - 1);
            if (segment.matches("\\[(engine|class|class-template|runner|spec):.*")) classname = value;
            if (segment.matches("\\[nested-class(-template)?:.*")) classname += "$" + value;
        }
        return classname;
    }

    static void run(List<String> uniqueIds) {
        Launcher launcher = LauncherFactory.create();
        List<String> existing = new ArrayList<>(uniqueIds);
        if (!canFind(launcher, existing)) existing.removeIf(id -> !canFind(launcher, Collections.singletonList(id)));
        if (!existing.isEmpty()) launcher.execute(request(existing));
    }

    private static boolean canFind(Launcher launcher, List<String> uniqueIds) {
        try {
            launcher.discover(request(uniqueIds));
            return true;
        } catch (RuntimeException absent) {
            return false;
        }
    }

    private static LauncherDiscoveryRequest request(List<String> uniqueIds) {
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String id : uniqueIds) selectors.add(DiscoverySelectors.selectUniqueId(id));
        return LauncherDiscoveryRequestBuilder.request().selectors(selectors).build();
    }
}
