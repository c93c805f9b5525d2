package moa.itemsets;

import com.yahoo.labs.samoa.instances.Instance;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.concurrent.CancellationException;
import moa.tasks.TaskMonitor;

/**
 * Feeds a Python miner: Java fills one chunk while Python mines the chunk before it.
 *
 * <p>A chunk is kept until Python has confirmed it, and Python skips what it has already seen. So
 * after an error or a cancel the chunk is simply sent again, and no transaction is lost.
 */
public final class Engine implements Serializable {
    private static final long serialVersionUID = 1L;

    // A chunk is one segment, or as many as keep Python busy this long: a call costs about as much
    // as an easy segment does, while a pause or a preview must wait for the chunk in hand.
    private static final double CHUNK_SECONDS = 0.02;
    private static final int MOST_VALUES = 1 << 20;

    private final String miner;
    private final String options;
    private final int segmentLength;
    private final ItemCoder coder = new ItemCoder();
    private Chunk filling = new Chunk();
    private Chunk sent = new Chunk();
    private boolean isConfirmed = true;
    private long wantedRows;
    private String memoryLimit;
    /** The miner as Python stores it, for as long as there is no remote. */
    private byte[] snapshot;

    private transient Remote remote;
    private transient boolean isInFlight;

    /** The options are those of the learner, as JSON. */
    public Engine(String miner, String options, int segmentLength) {
        this.miner = miner;
        this.options = options;
        this.segmentLength = segmentLength;
        wantedRows = segmentLength;
    }

    public void setMemoryLimit(String limit) {
        memoryLimit = limit;
    }

    public long nSeen() {
        return filling.first + filling.nRows;
    }

    /** Takes the instance. True when it is time to {@link #handOver}. */
    public boolean add(Instance instance) {
        coder.encode(instance, filling, nSeen() < segmentLength);
        if (nSeen() == segmentLength) {
            coder.settle(filling);
        }
        boolean isFull = filling.nRows >= wantedRows || filling.nValues >= MOST_VALUES;
        return isFull && !isUnsettled();
    }

    /** Starts Python on the transactions taken so far, once it has finished the earlier ones. */
    public void handOver(TaskMonitor monitor) {
        confirm(monitor);
        Chunk spare = sent;
        sent = filling;
        filling = spare;
        filling.clear(sent.first + sent.nRows);
        isConfirmed = false;
        send(sent, monitor);
        isInFlight = true;
    }

    /** Calls an operation of the model, once that has learnt every transaction. */
    public ByteBuffer read(TaskMonitor monitor, String operation, Object... arguments) {
        confirm(monitor);
        if (filling.nRows > 0 && isUnsettled()) {
            send(filling, monitor);
            remote.receive(monitor);
        } else if (filling.nRows > 0) {
            handOver(monitor);
            confirm(monitor);
        }
        return remote(monitor).call(monitor, operation, arguments);
    }

    /** The options are the learner's present ones, as JSON. */
    public String modelText(TaskMonitor monitor, String learnerOptions) {
        if (isUnsettled()) {
            coder.labels(filling); // which finds the attributes that are left out so far
        }
        return Remote.text(read(monitor, "text", Json.array(coder.leftOut), learnerOptions));
    }

    /** A few lines on what Python has learnt. Nothing is handed over, and nothing is thrown. */
    public String preview(TaskMonitor monitor) {
        try {
            settle(monitor);
            return Remote.text(remote(monitor).call(monitor, "preview"));
        } catch (CancellationException cancelled) {
            return "# The task was cancelled.";
        } catch (MiningException error) {
            return "# There is no preview: " + error.getMessage();
        }
    }

    /**
     * Waits for the chunk in flight. A failure is not lost: it comes back when the chunk is sent
     * again.
     */
    private void settle(TaskMonitor monitor) {
        try {
            if (isInFlight) {
                confirm(monitor);
            }
        } catch (MiningException | CancellationException postponed) {
            return;
        }
    }

    /** Moves an idle model to Java's heap, where the collector feels its weight. */
    public void park() {
        if (remote != null) {
            snapshot = save();
            remote.close();
            remote = null;
        }
    }

    /** Frees the model for good. */
    public void close() {
        if (remote != null) {
            remote.close();
        }
    }

    /** Until the first segment has fixed the attributes' items, it stays here and is resent. */
    private boolean isUnsettled() {
        return coder.hasNumbers && nSeen() < segmentLength;
    }

    private void send(Chunk chunk, TaskMonitor monitor) {
        boolean isAfresh = chunk.first == 0 && coder.hasNumbers;
        remote(monitor).send("learn", chunk, chunk.first, chunk.nRows,
                Json.array(coder.labels(chunk)), isAfresh, Json.quote(memoryLimit));
    }

    private void confirm(TaskMonitor monitor) {
        if (!isConfirmed) {
            if (!isInFlight) {
                send(sent, monitor);
            }
            isInFlight = false;
            double seconds = remote.receive(monitor).getDouble();
            isConfirmed = true;
            double rows = Math.min(Math.min(CHUNK_SECONDS / seconds, 4) * sent.nRows, MOST_VALUES);
            wantedRows = Math.max(1, (long) rows / segmentLength) * segmentLength;
        }
    }

    private Remote remote(TaskMonitor monitor) {
        if (remote == null) {
            remote = Remote.open(
                    monitor, "open_model", bytes(snapshot), Json.quote(miner), options);
            snapshot = null;
        }
        return remote;
    }

    private byte[] save() {
        settle(null);
        ByteBuffer answer = remote.call(null, "save");
        byte[] bytes = new byte[answer.remaining()];
        answer.get(bytes);
        return bytes;
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        if (remote != null) {
            snapshot = save();
        }
        if (isConfirmed) {
            sent.clear(0);
        }
        out.defaultWriteObject();
        if (remote != null) {
            snapshot = null;
        }
    }

    private static Remote.Data bytes(byte[] bytes) {
        return bytes == null ? null : new Remote.Data() {
            @Override
            public int size() {
                return bytes.length;
            }

            @Override
            public void writeTo(ByteBuffer buffer) {
                buffer.put(bytes);
            }
        };
    }
}
