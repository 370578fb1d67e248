package patchgate;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;

/** Tells `patchgate collect` what happens, a line of JSON at a time. */
final class Journal {
    static final String WORK = System.getenv("PATCHGATE_WORK");
    /** Tells this JVM from the build's others. */
    static final String LANE = UUID.randomUUID().toString();
    /** False if a script called the build tool by its path, so that nothing stood in for it. */
    static final boolean BUILD_IS_WATCHED = System.getenv("PATCHGATE_UNIT") != null;
    static final String UNIT =
            BUILD_IS_WATCHED ? System.getenv("PATCHGATE_UNIT") : System.currentTimeMillis() + "-" + LANE;

    private static final Map<String, OutputStream> FILES = new HashMap<>();

    static OutputStream open(String place) throws IOException {
        File folder = new File(WORK, place);
        folder.mkdir();
        return new FileOutputStream(new File(folder, UNIT + "." + LANE), true);
    }

    static void write(String event, String fields) {
        append("journal", field("event", event) + "," + fields);
    }

    static synchronized void append(String place, String fields) {
        try {
            if (!FILES.containsKey(place)) FILES.put(place, open(place));
            FILES.get(place).write(("{" + fields + "}\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static String field(String name, String value) {
        return quote(name) + ":" + quote(value == null ? "" : value);
    }

    static String field(String name, Collection<String> values) {
        StringJoiner list = new StringJoiner(",", quote(name) + ":[", "]");
        for (String value : values) list.add(quote(value));
        return list.toString();
    }

    static String quote(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c < ' ' || c == '"' || c == '\\') json.append(String.format("\\u%04x", (int) c));
            else json.append(c);
        }
        return json.append('"').toString();
    }
}
