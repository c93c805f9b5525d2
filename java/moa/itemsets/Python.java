package moa.itemsets;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;

/** Which Python a plain {@code java} starts. The jar itself names none, so it can be given away. */
final class Python {
    private static final String VARIABLE = "INCMINE_PYTHON";
    private static final String FILE = "incmine-python.txt";

    private Python() {}

    /** The Python of the variable, or of the file beside the jar, or else incmine on the PATH. */
    static List<String> command() {
        String python = System.getenv(VARIABLE);
        if (python == null || python.isEmpty()) {
            python = besideTheJar();
        }
        return python.isEmpty()
                ? Arrays.asList("incmine-moa", "serve")
                : Arrays.asList(python, "-P", "-m", "moa_tasks.child");
    }

    /** What {@code moa_tasks.jars.sources_version} gave when this jar was built. */
    static long expectedVersion() throws IOException {
        try (InputStream file = Python.class.getResourceAsStream("version")) {
            return new DataInputStream(file).readLong();
        }
    }

    static String advice(List<String> command, String problem) {
        return "IncMine.jar mines in Python, but " + command.get(0) + " " + problem + ". Run `pip"
                + " install .` in the incmine sources that this jar was built from, and put"
                + " incmine-moa on the PATH or set " + VARIABLE + " to that Python.";
    }

    private static String besideTheJar() {
        try {
            Path file = Paths.get(Python.class.getProtectionDomain().getCodeSource().getLocation()
                    .toURI()).resolveSibling(FILE);
            return Files.exists(file)
                    ? new String(Files.readAllBytes(file), StandardCharsets.UTF_8).trim() : "";
        } catch (IOException | URISyntaxException error) {
            throw new MiningException("cannot read " + FILE + " beside IncMine.jar: " + error);
        }
    }
}
