package moa.itemsets;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Calls a Python child process over its pipes; {@code moa_tasks.child} describes the frames.
 * The child ends when its input does, so it cannot outlive this JVM.
 */
final class ChildCarrier implements Carrier {
    private final List<String> command = Python.command();
    private final Process child;
    private final DataOutputStream requests;
    private final Map<Long, CompletableFuture<byte[]>> waiting = new ConcurrentHashMap<>();
    private long lastCall;
    private volatile String obituary;

    ChildCarrier() {
        try {
            child = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.INHERIT).start();
        } catch (IOException error) {
            throw new MiningException(Python.advice(command, "cannot be started"));
        }
        requests = new DataOutputStream(child.getOutputStream());
        Remote.WORKERS.execute(this::readReplies);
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
        String cause = Python.advice(command, "does not have incmine");
        try (DataInputStream replies = new DataInputStream(child.getInputStream())) {
            if (replies.readLong() == Python.expectedVersion()) {
                cause = null;
                relay(replies);
            }
            cause = Python.advice(command, "has another version of incmine than this jar");
        } catch (IOException | RuntimeException | OutOfMemoryError error) {
            if (cause == null) {
                cause = "the Python process that mines for MOA has ended (" + ending(error)
                        + "), and its unsaved models are lost. The next task starts a new one.";
            }
        }
        obituary = cause;
        child.destroy();
        waiting.values().forEach(reply -> reply.complete(null));
    }

    /** Hands each reply to its caller, until the child ends. */
    private void relay(DataInputStream replies) throws IOException {
        while (true) {
            long call = replies.readLong();
            byte[] reply = new byte[replies.readInt()];
            replies.readFully(reply);
            waiting.remove(call).complete(reply);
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
