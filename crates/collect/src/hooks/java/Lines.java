package patchgate;

import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.Stream;
import org.jacoco.core.analysis.*;
import org.jacoco.core.data.*;

/** Lines LCOV BY-TEST (MODULE CLASS-FOLDER)...: turns the saved probes into lines. */
public final class Lines {
    private static final Map<String, List<Compiled>> CLASSES = new TreeMap<>();

    private static final class Compiled {
        final Path module;
        final byte[] bytes;
        /** Many tests leave a class with the same probes. */
        final Map<String, SortedMap<Integer, Boolean>> seen = new HashMap<>();
        long id;
        String source;

        Compiled(Path module, Path file) throws IOException {
            this.module = module;
            bytes = Files.readAllBytes(file);
        }

        /** Whether each line ran. */
        SortedMap<Integer, Boolean> lines(ExecutionData probes) throws IOException {
            String key = probes == null ? "" : Arrays.toString(probes.getProbes());
            if (seen.containsKey(key)) return seen.get(key);
            ExecutionDataStore store = new ExecutionDataStore();
            if (probes != null) store.put(probes);
            SortedMap<Integer, Boolean> lines = new TreeMap<>();
            new Analyzer(store, found -> {
                id = found.getId();
                if (source == null) source = sourceOf(found);
                for (int line = Math.max(found.getFirstLine(), 1); line <= found.getLastLine(); line++) {
                    ICounter instructions = found.getLine(line).getInstructionCounter();
                    if (instructions.getTotalCount() > 0) lines.put(line, instructions.getCoveredCount() > 0);
                }
            }).analyzeClass(bytes, module.toString());
            seen.put(key, lines);
            return lines;
        }

        /** The full path where the layout is the usual one, since two modules may hold the same class name. */
        String sourceOf(IClassCoverage found) {
            if (found.getSourceFileName() == null) return null;
            String path = Paths.get(found.getPackageName(), found.getSourceFileName()).toString();
            return Stream.of("java", "kotlin", "groovy", "scala")
                    .map(language -> module.resolve("src/main/" + language).resolve(path))
                    .filter(Files::exists).map(Path::toString).findFirst().orElse(path);
        }
    }

    public static void main(String[] arguments) throws IOException {
        for (int i = 2; i < arguments.length; i += 2) index(Paths.get(arguments[i]), Paths.get(arguments[i + 1]));
        ExecutionDataStore whole = new ExecutionDataStore();
        try (Writer byTest = new BufferedWriter(new OutputStreamWriter(Journal.open("lines"), "UTF-8"))) {
            for (File saved : new File(System.getenv("PATCHGATE_WORK"), "probes").listFiles()) {
                try (DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(saved)))) {
                    while (true) {
                        String id = new String(part(in), "UTF-8");
                        List<ExecutionData> probes = parse(part(in));
                        if (Boolean.parseBoolean(arguments[1])) writeTest(byTest, id, probes);
                        probes.forEach(whole::put);
                    }
                } catch (EOFException end) {
                    // The file's end, or half a record from a JVM that crashed.
                }
            }
        }
        try (Writer lcov = Files.newBufferedWriter(Paths.get(arguments[0]))) {
            writeWhole(lcov, whole);
        }
    }

    private static void index(Path module, Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : (Iterable<Path>) files.filter(path -> path.toString().endsWith(".class"))::iterator) {
                Compiled compiled = new Compiled(module, file);
                compiled.lines(null);
                String name = folder.relativize(file).toString().replace('\\', '/').replaceAll("\\.class$", "");
                if (compiled.source != null) CLASSES.computeIfAbsent(name, key -> new ArrayList<>()).add(compiled);
            }
        }
    }

    private static byte[] part(DataInputStream in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }

    private static List<ExecutionData> parse(byte[] exec) throws IOException {
        List<ExecutionData> probes = new ArrayList<>();
        ExecutionDataReader reader = new ExecutionDataReader(new ByteArrayInputStream(exec));
        reader.setSessionInfoVisitor(session -> {});
        reader.setExecutionDataVisitor(data -> {
            if (CLASSES.containsKey(data.getName())) probes.add(data);
        });
        reader.read();
        return probes;
    }

    private static void writeTest(Writer out, String id, List<ExecutionData> probes) throws IOException {
        Map<String, List<Integer>> files = new TreeMap<>();
        for (ExecutionData data : probes) {
            for (Compiled compiled : CLASSES.get(data.getName())) {
                if (compiled.id != data.getId()) continue;
                List<Integer> lines = files.computeIfAbsent(compiled.source, key -> new ArrayList<>());
                compiled.lines(data).forEach((line, ran) -> {
                    if (ran) lines.add(line);
                });
            }
        }
        StringJoiner json = new StringJoiner(",", "{" + (id.isEmpty() ? "" : id + ",") + "\"files\":{", "}}\n");
        files.forEach((path, lines) -> json.add(Journal.quote(path) + ":" + lines));
        out.write(json.toString());
    }

    private static void writeWhole(Writer out, ExecutionDataStore whole) throws IOException {
        for (List<Compiled> sameName : CLASSES.values()) {
            for (Compiled compiled : sameName) {
                out.write("SF:" + compiled.source + "\n");
                for (Map.Entry<Integer, Boolean> line : compiled.lines(whole.get(compiled.id)).entrySet()) {
                    out.write("DA:" + line.getKey() + (line.getValue() ? ",1\n" : ",0\n"));
                }
                out.write("end_of_record\n");
            }
        }
    }
}
