package patchgate;

import static patchgate.Journal.field;
import static patchgate.Journal.quote;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.StringJoiner;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** How this JVM was started, so that a trial can start its like without the build tool. */
final class Start {
    static final String FOLDER = new File("").getAbsolutePath();
    /** Surefire copies Maven's own properties into the fork. These describe that other JVM. */
    private static final String NOT_SETTINGS = "(java\\.(class\\.path|home|vm\\..*)|sun\\..*|jdk\\.module\\..*|user\\.dir|env\\..*)";

    private static Properties initial;

    static void remember() {
        initial = (Properties) System.getProperties().clone();
    }

    static boolean isJacoco(String argument) {
        return argument.matches("-javaagent:[^=]*jacoco[^=/\\\\]*(=.*)?");
    }

    /** Called just before the first test, when the build tool has set its properties and no test has. */
    static void record() {
        List<String> options = new ArrayList<>();
        for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            boolean isOurs = option.startsWith("-javaagent:" + System.getenv("PATCHGATE_JVM"));
            boolean isGradles = option.startsWith("-Djava.security.manager=worker.");
            if (!isOurs && !isGradles && !isJacoco(option)) options.add(option);
        }
        // Surefire switches assertions on through the class loader.
        if (Start.class.desiredAssertionStatus()) options.add(0, "-ea");
        List<String> properties = new ArrayList<>();
        for (String name : System.getProperties().stringPropertyNames()) {
            String value = System.getProperty(name, "");
            if (!value.equals(initial.getProperty(name)) && !name.matches(NOT_SETTINGS)) properties.add(name + "=" + value);
        }
        StringJoiner variables = new StringJoiner(",", "\"variables\":{", "}");
        System.getenv().forEach((name, value) -> variables.add(field(name, value)));
        Journal.append("jvms", String.join(",",
                field("lane", Journal.LANE),
                field("home", initial.getProperty("java.home")),
                field("folder", FOLDER),
                field("options", options),
                field("properties", properties),
                field("class_path", classPath()),
                quote("uses_modules") + ":" + (initial.getProperty("jdk.module.path") != null),
                variables.toString()));
    }

    private static Set<String> classPath() {
        Set<String> entries = new LinkedHashSet<>();
        for (String entry : initial.getProperty("java.class.path").split(File.pathSeparator)) {
            boolean isBooter = new File(entry).getName().startsWith("surefirebooter");
            entries.addAll(isBooter ? namedInManifest(new File(entry)) : Arrays.asList(entry));
        }
        entries.addAll(Arrays.asList(System.getProperty("java.class.path").split(File.pathSeparator)));
        entries.removeIf(entry -> entry.isEmpty() || new File(entry).getName().startsWith("surefirebooter"));
        return entries;
    }

    /** Surefire starts a jar that holds only the class path, and deletes it afterwards. */
    private static List<String> namedInManifest(File booter) {
        List<String> entries = new ArrayList<>();
        try (JarFile jar = new JarFile(booter)) {
            Manifest manifest = jar.getManifest();
            for (String address : manifest.getMainAttributes().getValue("Class-Path").trim().split(" +")) {
                entries.add(new File(booter.toURI().resolve(address)).getPath());
            }
        } catch (IOException | RuntimeException unreadable) {
            // The property still names the project's own entries.
        }
        return entries;
    }
}
