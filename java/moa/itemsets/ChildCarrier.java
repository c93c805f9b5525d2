package moa.itemsets;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Calls a Python child process over its pipes; {@code moa_tasks.child} describes the frames.
 * The child ends when its input does, so it cannot outlive this JVM.
 */
final class ChildCarrier implements Carrier {
    private final Process child;
    private final DataOutputStream requests;
    private final Map<Long, CompletableFuture<byte[]>> waiting = new ConcurrentHashMap<>();
    private long lastCall;
    private volatile String obituary;

    ChildCarrier() {
        try {
            child = new ProcessBuilder(python(), "-P", "-m", "moa_tasks.child")
                    .redirectError(ProcessBuilder.Redirect.INHERIT).start();
        } catch (IOException error) {
            throw new MiningException(error.getMessage()
                    + ". Run `incmine-moa classpath` again, and use the jar that it names.");
        }
        requests = new DataOutputStream(child.getOutputStream());
        Remote.WORKERS.execute(this::readReplies);
    }

    /** The Python that built this jar. */
    private static String python() throws IOException {
        try (InputStream record = ChildCarrier.class.getResourceAsStream("python.txt")) {
            if (record == null) {
                throw new IOException("This jar does not say which Python to start");
            }
            return new Scanner(record, "UTF-8").nextLine();
        }
    }

    boolean isAlive() {
        return obituary == null && child.isAlive();
    }

    @Override
    public byte[] call(String request, ByteBuffer data, int size) {
        byte[] text = request.getBytes(StandardCharsets.UTF_8);
        CompletableFuture<byte[]> reply = new CompletableFuture<>();
        synchronized (requests) {
            waiting.put(++lastCall, reply);
            try {
                requests.writeLong(lastCall);
                requests.writeInt(text.length);
                requests.writeInt(size);
                requests.write(text);
                requests.write(data.array(), 0, size);
                requests.flush();
            } catch (IOException error) {
                child.destroy(); // readReplies then finds out how it ended
            }
        }
        byte[] bytes = obituary == null ? reply.join() : null;
        if (bytes == null) {
            throw new MiningException(obituary);
        }
        return bytes;
    }

    private void readReplies() {
        try (DataInputStream replies = new DataInputStream(child.getInputStream())) {
            while (true) {
                long call = replies.readLong();
                byte[] reply = new byte[replies.readInt()];
                replies.readFully(reply);
                waiting.remove(call).complete(reply);
            }
        } catch (IOException | RuntimeException | OutOfMemoryError error) {
            obituary = "the Python process that mines for MOA has ended (" + ending(error)
                    + "), and its unsaved models are lost. The next task starts a new one.";
            child.destroy();
            waiting.values().forEach(reply -> reply.complete(null));
        }
    }

    private String ending(Throwable error) {
        try {
            boolean hasEnded = child.waitFor(1, TimeUnit.SECONDS);
            return hasEnded ? "exit code " + child.exitValue() : error.toString();
        } catch (InterruptedException interrupted) {
            return error.toString();
        }
    }
}
