package patchgate;

import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.testng.IConfigurationListener;
import org.testng.ITestContext;
import org.testng.ITestListener;
import org.testng.ITestResult;
import org.testng.TestNG;
import org.testng.xml.XmlClass;
import org.testng.xml.XmlInclude;
import org.testng.xml.XmlSuite;
import org.testng.xml.XmlTest;

/** Listens to TestNG, where the JUnit Platform does not run it. */
public final class TestNg implements ITestListener, IConfigurationListener {
    private static final Map<String, Integer> INVOCATIONS = new HashMap<>();

    private final Map<ITestResult, String> running = new IdentityHashMap<>();
    private final boolean counts = Platform.Outermost.LISTENER.get() == null && !Recorder.isInTest();

    public void onStart(ITestContext context) {
        if (counts) Recorder.begin();
    }

    public void onFinish(ITestContext context) {}

    public synchronized void onTestStart(ITestResult test) {
        if (counts) Recorder.start(running.computeIfAbsent(test, TestNg::nextId));
    }

    public void onTestSuccess(ITestResult test) {
        finish(test, "passed");
    }

    public void onTestFailure(ITestResult test) {
        finish(test, "failed");
    }

    public void onTestSkipped(ITestResult test) {
        finish(test, "skipped");
    }

    public void onTestFailedButWithinSuccessPercentage(ITestResult test) {
        finish(test, "passed");
    }

    public void onConfigurationSuccess(ITestResult step) {}

    public void onConfigurationSkip(ITestResult step) {}

    public void onConfigurationFailure(ITestResult step) {
        if (counts) Recorder.error(step.getTestClass().getName(), step.getThrowable());
    }

    private synchronized void finish(ITestResult test, String status) {
        if (!counts) return;
        String id = running.containsKey(test) ? running.remove(test) : nextId(test);
        Recorder.finish(id, test.getTestClass().getName(), status, test.getThrowable(), false);
    }

    /** A method runs once for each row of its data provider. The second is `name[2]`. */
    private static synchronized String nextId(ITestResult test) {
        String classname = test.getTestClass().getName();
        String method = test.getMethod().getMethodName();
        int invocation = INVOCATIONS.merge(classname + "#" + method, 1, Integer::sum);
        String name = invocation == 1 ? method : method + "[" + invocation + "]";
        return Names.id("testng", classname + "#" + name, classname, name);
    }

    static void run(List<String> selectors) {
        XmlSuite suite = new XmlSuite();
        XmlTest test = new XmlTest(suite);
        Trial.methodsByClass(selectors).forEach((type, methods) -> {
            XmlClass chosen = new XmlClass(type.getName());
            for (String method : methods) chosen.getIncludedMethods().add(new XmlInclude(method));
            test.getXmlClasses().add(chosen);
        });
        TestNG testng = new TestNG();
        testng.setUseDefaultListeners(false);
        testng.setXmlSuites(Collections.singletonList(suite));
        testng.run();
    }
}
