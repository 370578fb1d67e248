package patchgate;

import static patchgate.Journal.field;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs chosen tests without the build tool. Its orders are files in the folder that its one argument names. */
public final class Trial {
    private static final Pattern IN_SOURCE_SET = Pattern.compile("(?:.*/)?src/[^/]+/[^/]+/(.+)");

    public static void main(String[] arguments) throws IOException, URISyntaxException {
        Path orders = Paths.get(arguments[0]);
        for (String property : new String(Files.readAllBytes(orders.resolve("properties")), "UTF-8").split("\0")) {
            String[] parts = property.split("=", 2);
            if (parts.length == 2 && !parts[0].isEmpty()) System.setProperty(parts[0], parts[1]);
        }
        for (String path : Files.readAllLines(orders.resolve("edited"))) reportTwin(path);

        Map<String, List<String>> byFramework = new LinkedHashMap<>();
        for (String recipe : Files.readAllLines(orders.resolve("tests"))) {
            String[] words = recipe.split(" ");
            Names.IDS.put(Names.decode(words[1]), Names.decode(words[2]));
            byFramework.computeIfAbsent(words[0], framework -> new ArrayList<>()).add(Names.decode(words[1]));
        }
        try {
            byFramework.forEach((framework, selectors) -> {
                if (framework.equals("platform")) Platform.run(selectors);
                else if (framework.equals("junit4")) JUnit4.run(selectors);
                else TestNg.run(selectors);
            });
        } catch (RuntimeException | LinkageError error) {
            Recorder.error("the trial", error);
        }
        // A test may have left threads running.
        System.exit(0);
    }

    /** A module that this build does not make comes from an installed jar, which no edit of the copy reaches. */
    private static void reportTwin(String path) throws IOException, URISyntaxException {
        Matcher source = IN_SOURCE_SET.matcher(path);
        if (!source.matches()) return;
        URL found = ClassLoader.getSystemResource(source.group(1).replaceAll("\\.(java|kt|groovy|scala)$", ".class"));
        if (found == null) return;
        String address = found.toString().replaceAll("^jar:|!/.*$", "");
        Path root = new File(System.getenv("PATCHGATE_ROOT")).getCanonicalFile().toPath();
        boolean isOwn = address.startsWith("file:")
                && new File(new URI(address)).getCanonicalFile().toPath().startsWith(root);
        if (!isOwn) Journal.write("leak", field("path", path));
    }

    /** Selectors read CLASS#METHOD or CLASS#METHOD[ROW]. A class that does not exist is passed over. */
    static Map<Class<?>, Set<String>> methodsByClass(List<String> selectors) {
        Map<Class<?>, Set<String>> methods = new LinkedHashMap<>();
        for (String selector : selectors) {
            String[] parts = selector.split("[#\\[]");
            try {
                Class<?> type = Class.forName(parts[0], false, ClassLoader.getSystemClassLoader());
                methods.computeIfAbsent(type, first -> new LinkedHashSet<>()).add(parts[1]);
            } catch (ClassNotFoundException absent) {
                // The base lacks a new test.
            }
        }
        return methods;
    }
}
