package patchgate;

import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.util.jar.JarFile;

/** Loaded into every JVM through JAVA_TOOL_OPTIONS. It acts only in one that Surefire or Gradle forked for tests. */
public final class Agent {
    private static final String FRAMEWORKS =
            "org.junit.*:org.opentest4j.*:org.gradle.*:worker.org.gradle.*:org.apache.maven.*:patchgate.*"
                    + ":sun.*:com.sun.*:jdk.*";

    public static void premain(String options, Instrumentation jvm) throws Exception {
        String work = System.getenv("PATCHGATE_WORK");
        String command = System.getProperty("sun.java.command", "");
        if (work == null || !command.matches("(?s).*(surefirebooter|ForkedBooter|Gradle Test Executor).*")) return;

        String jacoco = System.getenv("PATCHGATE_JACOCO");
        // A second JaCoCo agent would break the project's own, so that one is shared.
        boolean shared = ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .anyMatch(argument -> argument.matches("-javaagent:[^=]*jacoco[^=/\\\\]*(=.*)?"));
        System.setProperty("patchgate.shared", String.valueOf(shared));
        if (jacoco != null && !shared) {
            try (JarFile jar = new JarFile(jacoco)) {
                jvm.appendToSystemClassLoaderSearch(jar);
                Class.forName(jar.getManifest().getMainAttributes().getValue("Premain-Class"))
                        .getMethod("premain", String.class, Instrumentation.class)
                        .invoke(null, "output=none,excludes=" + FRAMEWORKS, jvm);
            }
        }
        if (jacoco != null) Runtime.getRuntime().addShutdownHook(new Thread(() -> Probes.take(null)));
        // The listener's jar names it as a service, which must be visible only where JUnit is.
        if (ClassLoader.getSystemResource("org/junit/platform/launcher/TestExecutionListener.class") != null) {
            try (JarFile jar = new JarFile(System.getenv("PATCHGATE_LISTENER"))) {
                jvm.appendToSystemClassLoaderSearch(jar);
            }
        }
    }
}
