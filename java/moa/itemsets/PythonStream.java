package moa.itemsets;

import com.yahoo.labs.samoa.instances.InstancesHeader;
import java.nio.ByteBuffer;
import java.util.concurrent.CancellationException;
import moa.capabilities.Capability;
import moa.capabilities.ImmutableCapabilities;
import moa.core.InstanceExample;
import moa.core.ObjectRepository;
import moa.options.AbstractOptionHandler;
import moa.streams.InstanceStream;
import moa.tasks.TaskMonitor;

/** A stream of the transactions that its namesake in {@code moa_tasks.streams} gives. */
public abstract class PythonStream extends AbstractOptionHandler implements InstanceStream {
    private static final long serialVersionUID = 1L;

    private final String name;
    /** The transactions given out. A saved stream goes on from here. */
    private long position;

    private transient TaskMonitor monitor;
    private transient InstanceExample next;
    private transient MiningException failure;
    private transient boolean hasEnded;

    private transient Remote remote;
    private transient TransactionHeader header;
    private transient int[] offsets;
    private transient int[] values;
    private transient int row;

    protected PythonStream(String name) {
        this.name = name;
    }

    @Override
    protected void prepareForUseImpl(TaskMonitor taskMonitor, ObjectRepository repository) {
        monitor = taskMonitor;
        restart();
        if (hasMoreInstances() && failure != null) {
            throw failure;
        }
    }

    @Override
    public void restart() {
        close();
        position = 0;
        next = null;
        failure = null;
        hasEnded = false;
    }

    @Override
    public final boolean hasMoreInstances() {
        if (next == null && failure == null && !hasEnded) {
            try {
                next = read();
            } catch (MiningException error) {
                failure = error; // it counts only if the task goes on to that transaction
            } catch (CancellationException cancelled) {
                next = null;
            }
            if (next == null) {
                hasEnded = failure == null;
                close();
            }
        }
        return !hasEnded;
    }

    /** Past the end, where ConceptDriftStream reads, this gives instances of no weight. */
    @Override
    public final InstanceExample nextInstance() {
        if (!hasMoreInstances()) {
            InstanceExample nothing = TransactionHeader.INTEGERS.transaction(new int[0], 0, 0);
            nothing.setWeight(0);
            return nothing;
        }
        if (failure != null) {
            throw failure;
        }
        InstanceExample transaction = next;
        next = null;
        position++;
        return transaction;
    }

    protected final long position() {
        return position;
    }

    /** The transaction at {@link #position}, or null at the end. */
    protected InstanceExample read() {
        if (remote == null) {
            remote = Remote.open(monitor, "open_stream", null,
                    Json.quote(name), Json.of(getOptions()), position);
            remote.send("read", null);
        }
        if (offsets == null || row == offsets.length - 1) {
            ByteBuffer batch = remote.receive(monitor);
            if (!batch.hasRemaining()) {
                return null;
            }
            remote.send("read", null);
            offsets = integers(batch);
            values = integers(batch);
            header = batch.hasRemaining()
                    ? new TransactionHeader(Remote.text(batch).split("\n"))
                    : TransactionHeader.INTEGERS;
            row = 0;
        }
        return header.transaction(values, offsets[row], offsets[++row]);
    }

    /** Lets go of what {@link #read} holds. */
    protected void close() {
        if (remote != null) {
            remote.close();
        }
        remote = null;
        offsets = null;
        values = null;
    }

    private static int[] integers(ByteBuffer batch) {
        int[] integers = new int[batch.getInt()];
        batch.asIntBuffer().get(integers);
        batch.position(batch.position() + Integer.BYTES * integers.length);
        return integers;
    }

    @Override
    public InstancesHeader getHeader() {
        return TransactionHeader.INTEGERS;
    }

    @Override
    public long estimatedRemainingInstances() {
        return -1;
    }

    @Override
    public boolean isRestartable() {
        return true;
    }

    @Override
    public void getDescription(StringBuilder out, int indent) {
        out.append(name).append(' ').append(getOptions().getAsCLIString());
    }

    @Override
    public ImmutableCapabilities defineImmutableCapabilities() {
        return new ImmutableCapabilities(Capability.VIEW_STANDARD, Capability.VIEW_LITE);
    }
}
