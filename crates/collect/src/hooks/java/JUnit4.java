package patchgate;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Listens to JUnit 4, where the JUnit Platform does not run it. */
public final class JUnit4 extends RunListener {
    /** A test's selector to the error that it has met so far, or to null. */
    private final Map<String, Throwable> running = new HashMap<>();
    private final Set<String> skipped = new HashSet<>();

    /** See JUnit4Patch. */
    public static final class Listeners extends CopyOnWriteArrayList<Object> {
        private static final long serialVersionUID = 1;

        public Listeners() {
            if (Platform.Outermost.LISTENER.get() != null || Recorder.isInTest()) return;
            Recorder.begin();
            add(new JUnit4());
        }
    }

    public synchronized void testStarted(Description test) {
        running.put(selector(test), null);
        Recorder.start(id(test));
    }

    public synchronized void testFailure(Failure failure) {
        Description test = failure.getDescription();
        if (running.containsKey(selector(test))) running.putIfAbsent(selector(test), failure.getException());
        else Recorder.error(test.getClassName(), failure.getException());
    }

    public synchronized void testAssumptionFailure(Failure failure) {
        Description test = failure.getDescription();
        if (running.containsKey(selector(test))) skipped.add(selector(test));
        else testIgnored(test);
    }

    public synchronized void testIgnored(Description test) {
        if (test.isTest()) Recorder.finish(id(test), test.getClassName(), "skipped", null, false);
        for (Description child : test.getChildren()) testIgnored(child);
    }

    public synchronized void testFinished(Description test) {
        Throwable error = running.remove(selector(test));
        boolean wasSkipped = skipped.remove(selector(test));
        String status = error != null ? "failed" : wasSkipped ? "skipped" : "passed";
        Recorder.finish(id(test), test.getClassName(), status, error, isOnlyOfItsName(test));
    }

    /** Rows of parameters may share a name, and nothing else tells them apart. */
    private static boolean isOnlyOfItsName(Description test) {
        return name(test).matches("\\w+|\\w+\\[\\d+\\]");
    }

    private static String name(Description test) {
        return test.getMethodName() == null ? test.getClassName() : test.getMethodName();
    }

    private static String selector(Description test) {
        return test.getClassName() + "#" + name(test);
    }

    private static String id(Description test) {
        return Names.id("junit4", selector(test), test.getClassName(), name(test));
    }

    static void run(List<String> selectors) {
        Filter chosen = new Chosen(new HashSet<>(selectors));
        for (Class<?> type : Trial.methodsByClass(selectors).keySet()) {
            new JUnitCore().run(Request.aClass(type).filterWith(chosen));
        }
    }

    private static final class Chosen extends Filter {
        private final Set<String> selectors;

        Chosen(Set<String> selectors) {
            this.selectors = selectors;
        }

        public boolean shouldRun(Description node) {
            return selectors.contains(selector(node)) || node.getChildren().stream().anyMatch(this::shouldRun);
        }

        public String describe() {
            return "the tests of a trial";
        }
    }
}
