package patchgate;

import static patchgate.Journal.field;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

/** Gives each test its id, and notes the selector by which its framework can run it again. */
final class Names {
    /** Leaves room for namesakes within one module. */
    private static final int OCCURRENCES_PER_MODULE = 100_000;
    /** Gradle's property names the task, since two may run one class with other settings. */
    private static final String MODULE = Start.FOLDER + System.getProperty("org.gradle.internal.worker.tmpdir", "");
    private static final String[] LANGUAGES = {"java", "kotlin", "groovy", "scala"};
    private static final String[] ENDINGS = {".java", ".kt", ".groovy", ".scala"};

    /** An id's JSON fields, by selector. A trial fills it with the first run's. */
    static final Map<String, String> IDS = new HashMap<>();
    private static final Map<String, Integer> NAMESAKES = new HashMap<>();
    private static final Map<String, Integer> MODULES = new HashMap<>();
    private static final Map<String, String> FILES = new HashMap<>();

    static synchronized String id(String framework, String selector, String classname, String name) {
        return IDS.computeIfAbsent(selector, unnamed -> {
            String names = field("classname", classname) + "," + field("name", name);
            int module = MODULES.computeIfAbsent(classname, Names::moduleNumber);
            int occurrence = module * OCCURRENCES_PER_MODULE + NAMESAKES.merge(names, 1, Integer::sum) - 1;
            String id = names + ",\"occurrence\":" + occurrence;
            String recipe = String.join(" ", framework, encode(selector), encode(id));
            Journal.append("selectors", id + "," + field("lane", Journal.LANE) + "," + field("recipe", recipe));
            return id;
        });
    }

    private static String encode(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
    }

    static String decode(String word) {
        return new String(Base64.getDecoder().decode(word), StandardCharsets.UTF_8);
    }

    /** Modules may have test classes of one name. Each takes the next number, in a file that all JVMs share. */
    private static int moduleNumber(String classname) {
        File claims = new File(Journal.WORK, "units/" + Journal.UNIT + ".class" + classname.hashCode());
        // A file lock fails on a thread that a test left interrupted.
        boolean wasInterrupted = Thread.interrupted();
        try (RandomAccessFile file = new RandomAccessFile(claims, "rw")) {
            file.getChannel().lock();
            int number = 0;
            for (; file.getFilePointer() < file.length(); number++) {
                if (file.readUTF().equals(MODULE)) return number;
            }
            file.writeUTF(MODULE);
            return number;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        } finally {
            if (wasInterrupted) Thread.currentThread().interrupt();
        }
    }

    /** The source of a test class, where the layout is the usual one; otherwise empty. */
    static synchronized String file(String classname) {
        return FILES.computeIfAbsent(classname.split("\\$")[0], outer -> {
            File[] sourceSets = new File(Start.FOLDER, "src").listFiles();
            for (File sourceSet : sourceSets == null ? new File[0] : sourceSets) {
                for (int at = 0; at < LANGUAGES.length; at++) {
                    File source = new File(sourceSet, LANGUAGES[at] + "/" + outer.replace('.', '/') + ENDINGS[at]);
                    if (source.exists()) return source.getPath();
                }
            }
            return "";
        });
    }
}
