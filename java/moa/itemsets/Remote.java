package moa.itemsets;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import moa.tasks.TaskMonitor;

/**
 * An object in Python. Its calls run in order on a worker thread, so that the caller can work on
 * meanwhile, and can watch for a cancel while it waits.
 */
public final class Remote {
    /** Bytes that go with a call. */
    interface Data {
        int size();

        void writeTo(ByteBuffer buffer);
    }

    static final ExecutorService WORKERS = Executors.newCachedThreadPool(job -> {
        Thread thread = new Thread(job, "incmine");
        thread.setDaemon(true);
        return thread;
    });

    private static final byte OK = 0;
    private static final long POLL_MILLIS = 20;
    private static final ByteBuffer NO_DATA = ByteBuffer.allocate(0);
    private static final AtomicLong LAST_ID = new AtomicLong();
    private static final ThreadLocal<ByteBuffer> BUFFER = ThreadLocal.withInitial(() -> NO_DATA);

    // MOA never closes a learner or a stream, so what is collected here is freed in Python.
    private static final ReferenceQueue<Remote> COLLECTED = new ReferenceQueue<>();
    private static final Map<Reference<Remote>, Runnable> FREES = new ConcurrentHashMap<>();

    private static final int FEW_OBJECTS = 8;
    private static int collectAt = FEW_OBJECTS;

    private static Carrier hosted;
    private static ChildCarrier child;

    static {
        WORKERS.execute(() -> {
            try {
                while (true) {
                    free(COLLECTED.remove());
                }
            } catch (InterruptedException shutdown) {
                Thread.currentThread().interrupt();
            }
        });
    }

    private final Carrier carrier = carrier();
    private final long id = LAST_ID.incrementAndGet();
    private final Reference<Remote> phantom = new PhantomReference<>(this, COLLECTED);
    private CompletableFuture<byte[]> latest = CompletableFuture.completedFuture(null);

    private Remote() {
        Carrier owner = carrier;
        String request = request("free");
        FREES.put(phantom, () -> owner.call(request, NO_DATA, 0));
    }

    /** Has every later object live in the Python that hosts this JVM. */
    static synchronized void host(Carrier carrier) {
        hosted = carrier;
    }

    private static synchronized Carrier carrier() {
        if (hosted == null && (child == null || !child.isAlive())) {
            child = new ChildCarrier();
        }
        return hosted == null ? child : hosted;
    }

    /** The object that this operation makes. */
    static Remote open(TaskMonitor monitor, String operation, Data data, Object... arguments) {
        collectIfMany();
        Remote remote = new Remote();
        try {
            remote.send(operation, data, arguments);
            remote.receive(monitor);
            return remote;
        } catch (RuntimeException error) {
            remote.close();
            throw error;
        }
    }

    /** Calls an operation that needs no object. */
    public static ByteBuffer callOnce(String operation, Object... arguments) {
        Remote remote = new Remote();
        FREES.remove(remote.phantom);
        return remote.call(null, operation, arguments);
    }

    /** Starts a call. The arguments are JSON; {@code data}, if any, must not change meanwhile. */
    void send(String operation, Data data, Object... arguments) {
        String request = request(operation, arguments);
        latest = latest.handleAsync((previous, failure) -> data == null
                ? carrier.call(request, NO_DATA, 0)
                : carrier.call(request, filledWith(data), data.size()), WORKERS);
    }

    /**
     * Waits for the answer to the latest call.
     *
     * @param monitor if not null, a cancel of its task stops the call
     * @throws CancellationException after such a cancel
     */
    ByteBuffer receive(TaskMonitor monitor) {
        try {
            while (monitor == null || !monitor.isCancelled()) {
                try {
                    return answer(latest.get(POLL_MILLIS, TimeUnit.MILLISECONDS));
                } catch (TimeoutException stillRunning) {
                    continue;
                }
            }
        } catch (InterruptedException error) {
            Thread.currentThread().interrupt();
            cancel();
            throw new MiningException("the thread was interrupted");
        } catch (ExecutionException error) {
            Throwable cause = error.getCause();
            throw cause instanceof MiningException
                    ? (MiningException) cause : new IllegalStateException(cause);
        }
        cancel();
        throw new CancellationException();
    }

    ByteBuffer call(TaskMonitor monitor, String operation, Object... arguments) {
        send(operation, null, arguments);
        return receive(monitor);
    }

    void close() {
        cancel();
        latest.whenCompleteAsync((reply, failure) -> free(phantom), WORKERS);
    }

    public static String text(ByteBuffer answer) {
        return StandardCharsets.UTF_8.decode(answer).toString();
    }

    /** Asks until the call has ended, since the first request may overtake the call itself. */
    private void cancel() {
        CompletableFuture<byte[]> running = latest;
        if (!running.isDone()) {
            latest = CompletableFuture.supplyAsync(() -> {
                while (!running.isDone()) {
                    carrier.call(request("cancel"), NO_DATA, 0);
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
                }
                return running.join();
            }, WORKERS);
        }
    }

    private String request(String operation, Object... arguments) {
        List<Object> parts = new ArrayList<>(Arrays.asList(Json.quote(operation), id));
        Collections.addAll(parts, arguments);
        return Json.array(parts);
    }

    /** A hosting Python reads a direct buffer in place; a pipe is written from an array. */
    private ByteBuffer filledWith(Data data) {
        boolean isDirect = !(carrier instanceof ChildCarrier);
        ByteBuffer buffer = BUFFER.get();
        if (buffer.capacity() < data.size() || buffer.isDirect() != isDirect) {
            int capacity = Math.max(data.size(), data.size() + data.size() / 2);
            buffer = isDirect ? ByteBuffer.allocateDirect(capacity) : ByteBuffer.allocate(capacity);
            BUFFER.set(buffer);
        }
        data.writeTo(buffer.duplicate().order(ByteOrder.LITTLE_ENDIAN));
        return buffer;
    }

    private static ByteBuffer answer(byte[] reply) {
        ByteBuffer answer = ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN);
        if (answer.get() != OK) {
            throw new MiningException(text(answer));
        }
        return answer;
    }

    /** The collector cannot feel Python's memory, so it is called when the objects have doubled. */
    private static synchronized void collectIfMany() {
        if (FREES.size() >= collectAt) {
            System.gc();
            collectAt = Integer.MAX_VALUE; // what is in use shows by the next call
        } else {
            collectAt = Math.min(collectAt, 2 * FREES.size() + FEW_OBJECTS);
        }
    }

    private static void free(Reference<? extends Remote> phantom) {
        Runnable free = FREES.remove(phantom);
        if (free != null) {
            CompletableFuture.runAsync(free, WORKERS); // a dead child has nothing left to free
        }
    }
}
