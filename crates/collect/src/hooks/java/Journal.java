package patchgate;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;

/** Tells `patchgate collect` what happens, a line of JSON at a time. */
final class Journal {
    private static OutputStream file;

    static OutputStream open(String place) throws IOException {
        return new FileOutputStream(File.createTempFile("jvm", "", new File(System.getenv("PATCHGATE_WORK"), place)));
    }

    static synchronized void write(String event, String fields) {
        try {
            if (file == null) file = open("journal");
            file.write(("{" + field("event", event) + "," + fields + "}\n").getBytes("UTF-8"));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static String field(String name, String value) {
        return quote(name) + ":" + quote(value == null ? "" : value);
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
