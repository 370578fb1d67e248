package patchgate;

import static patchgate.Journal.field;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Records what the listeners of all frameworks hear, and cuts JaCoCo's probes at each test's start and end. */
final class Recorder {
    /** These frames differ between a build tool's JVM and a trial's, and are never the project's. */
    private static final Pattern FOREIGN_FRAME = Pattern.compile("\\s+(\\.\\.\\. \\d+ more|at (\\S*/)?"
            + "(java|jdk|sun|com\\.sun\\.proxy|junit|org\\.junit|org\\.testng|org\\.apache\\.maven\\.surefire"
            + "|(worker\\.)?org\\.gradle|patchgate)\\..*)");

    private static final Map<String, Long> RUNNING = new HashMap<>();
    private static final Set<String> FAILED = new HashSet<>();
    private static boolean hasStarted;
    private static boolean hasErrors;
    private static boolean overlapped;

    static synchronized void begin() {
        if (!hasStarted) Start.record();
        hasStarted = true;
    }

    static synchronized boolean isInTest() {
        return !RUNNING.isEmpty();
    }

    static void plan(List<String> ids) {
        StringJoiner tests = new StringJoiner(",", "\"tests\":[", "]");
        for (String id : ids) tests.add("{" + id + "}");
        Journal.write("plan", tests.toString());
    }

    static synchronized void start(String id) {
        if (!RUNNING.isEmpty() && !overlapped) {
            overlapped = true;
            Journal.write("note", field("text", "no per-test coverage: tests ran in parallel within one JVM"));
        }
        if (!overlapped) Probes.take("");
        if (RUNNING.put(id, System.nanoTime()) == null) Journal.write("start", id);
    }

    /** `mayBeRetry` is false where a second result under this id could be another test's. */
    static synchronized void finish(String id, String classname, String status, Throwable error, boolean mayBeRetry) {
        Long started = RUNNING.remove(id);
        if (started == null) Journal.write("start", id);
        else if (!overlapped) Probes.take(id);
        StringJoiner result = new StringJoiner(",").add(id).add(field("status", status));
        result.add(field("file", Names.file(classname))).add(field("lane", Journal.LANE));
        result.add("\"is_retry\":" + (mayBeRetry && FAILED.contains(id)));
        if (started != null) result.add("\"seconds\":" + (System.nanoTime() - started) / 1e9);
        if (status.equals("failed")) {
            FAILED.add(id);
            result.add(describe(error));
        }
        Journal.write("result", result.toString());
    }

    /** A failure outside any test, as in the set-up of a class. */
    static synchronized void error(String name, Throwable error) {
        hasErrors = true;
        Journal.write("error", field("name", name) + "," + describe(error));
    }

    static void end() {
        for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) reportExit(stack);
        if (!Journal.BUILD_IS_WATCHED) endUnwatched();
    }

    /** An exit between tests leaves no test unfinished, and JUnit 4 and TestNG have no plan to show it. */
    private static void reportExit(StackTraceElement[] stack) {
        for (int at = 1; at < stack.length; at++) {
            boolean exits = stack[at - 1].getClassName().equals("java.lang.System")
                    && stack[at - 1].getMethodName().equals("exit");
            if (exits && !FOREIGN_FRAME.matcher(" at " + stack[at]).matches()) {
                Journal.write("cut", field("reason", stack[at] + " ended the tests' JVM"));
            }
        }
    }

    private static synchronized void endUnwatched() {
        boolean isRed = hasErrors || !FAILED.isEmpty();
        if (isRed) {
            Journal.write("cut", field("reason", "a script called the build tool by its path, so it is not known what "
                    + "the failure made it skip; put `patchgate collect --` in front of that call"));
        }
        Journal.write("end", "\"status\":" + (isRed ? 1 : 0));
    }

    private static String describe(Throwable thrown) {
        Throwable error = thrown == null ? new AssertionError() : thrown;
        String kind = field("kind", error.getClass().getName());
        try {
            StringWriter trace = new StringWriter();
            error.printStackTrace(new PrintWriter(trace));
            StringJoiner text = new StringJoiner("\n");
            for (String line : trace.toString().split("\r?\n")) {
                if (!FOREIGN_FRAME.matcher(line).matches()) text.add(line);
            }
            return kind + "," + field("message", error.getMessage()) + "," + field("text", text.toString());
        } catch (RuntimeException unprintable) {
            // A mocked exception has no stack.
            return kind + "," + field("text", "");
        }
    }
}
