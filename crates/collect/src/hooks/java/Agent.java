package patchgate;

import static patchgate.Journal.field;

import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.util.jar.JarFile;

/** Loaded into every JVM through JAVA_TOOL_OPTIONS. It acts only in one that was started to run tests. */
public final class Agent {
    private static final String FRAMEWORKS =
            "org.junit.*:org.testng.*:org.opentest4j.*:org.gradle.*:worker.org.gradle.*:org.apache.maven.*:patchgate.*"
                    + ":sun.*:com.sun.*:jdk.*";

    public static void premain(String options, Instrumentation jvm) throws Exception {
        String command = System.getProperty("sun.java.command", "");
        String inside = System.getenv("PATCHGATE_INSIDE");
        boolean isGradle = command.contains("Gradle Test Executor");
        boolean runsTests = isGradle || command.matches("(?s).*(surefirebooter|ForkedBooter|patchgate\\.Trial).*");
        if (!runsTests || System.getenv("PATCHGATE_WORK") == null || (inside != null && !inside.equals("jvm"))) return;

        Start.remember();
        if (!Journal.BUILD_IS_WATCHED) {
            Journal.write("begin", field("runner", isGradle ? "gradle" : "maven") + "," + field("folder", Start.FOLDER));
        }
        Runtime.getRuntime().addShutdownHook(new Thread(Recorder::end));
        startJacoco(jvm);
        jvm.addTransformer(new JUnit4Patch());
        offerListener(jvm, "org/junit/platform/launcher/TestExecutionListener.class", "platform.jar");
        offerListener(jvm, "org/testng/ITestNGListener.class", "testng.jar");
    }

    private static void startJacoco(Instrumentation jvm) throws Exception {
        String ours = System.getenv("PATCHGATE_JACOCO");
        // A second JaCoCo agent would break the project's own, so that one is shared.
        boolean shared = ManagementFactory.getRuntimeMXBean().getInputArguments().stream().anyMatch(Start::isJacoco);
        if (ours == null && !shared) return;
        if (!shared) {
            try (JarFile jar = new JarFile(ours)) {
                jvm.appendToSystemClassLoaderSearch(jar);
                Class.forName(jar.getManifest().getMainAttributes().getValue("Premain-Class"))
                        .getMethod("premain", String.class, Instrumentation.class)
                        .invoke(null, "output=none,excludes=" + FRAMEWORKS, jvm);
            }
        }
        Probes.switchOn(shared);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Probes.take(null)));
    }

    /** The jar names a listener as a service, which must be visible only where its framework is. */
    private static void offerListener(Instrumentation jvm, String frameworkClass, String name) throws Exception {
        if (ClassLoader.getSystemResource(frameworkClass) == null) return;
        try (JarFile jar = new JarFile(System.getenv("PATCHGATE_JVM") + "/" + name)) {
            jvm.appendToSystemClassLoaderSearch(jar);
        }
    }
}
