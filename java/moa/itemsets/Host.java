package moa.itemsets;

import java.awt.AWTEvent;
import java.awt.Toolkit;
import java.awt.event.WindowEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.prefs.BackingStoreException;
import java.util.prefs.Preferences;
import javax.swing.JFrame;
import moa.core.Measurement;
import moa.gui.GUI;
import moa.options.ClassOption;
import moa.tasks.MainTask;
import moa.tasks.StandardTaskMonitor;
import moa.tasks.Task;
import moa.tasks.TaskMonitor;

/**
 * Runs a task for the Python that hosts this JVM. Unlike {@code moa.DoTask}, it tells failure from
 * success and gives the cause in few words.
 */
public final class Host {
    private static final Semaphore CALLS = new Semaphore(Integer.MAX_VALUE);

    private final TaskMonitor monitor = new StandardTaskMonitor();
    private final Thread thread;
    private String text;
    private String failure;

    /** Starts the task. */
    public Host(String task) {
        thread = new Thread(() -> run(task), "task");
        thread.setDaemon(true);
        thread.setContextClassLoader(Host.class.getClassLoader());
        thread.start();
    }

    public static void serveWith(Carrier carrier) {
        Remote.host((request, data, size) -> {
            CALLS.acquireUninterruptibly();
            try {
                return carrier.call(request, data, size);
            } finally {
                CALLS.release();
            }
        });
    }

    /** Waits briefly for the calls in Python, and admits no more: JPype can crash on a late one. */
    public static void stopServing() throws InterruptedException {
        if (!CALLS.tryAcquire(Integer.MAX_VALUE, 1, TimeUnit.SECONDS)) {
            CALLS.drainPermits();
        }
    }

    /** Opens MOA's window. Closing it halts the process, rather than end JPype under a task. */
    public static void showGui() {
        Toolkit.getDefaultToolkit().addAWTEventListener(event -> {
            if (event.getID() == WindowEvent.WINDOW_CLOSING && event.getSource() instanceof JFrame
                    && ((JFrame) event.getSource()).getDefaultCloseOperation()
                            == JFrame.EXIT_ON_CLOSE) {
                try {
                    Preferences.userRoot().flush(); // MOA remembers the last task there
                } catch (BackingStoreException error) {
                    System.err.println("incmine: " + error.getMessage());
                }
                Runtime.getRuntime().halt(0);
            }
        }, AWTEvent.WINDOW_EVENT_MASK);
        GUI.main(new String[0]);
    }

    public boolean endsWithin(long millis) throws InterruptedException {
        thread.join(millis);
        return !thread.isAlive();
    }

    public TaskMonitor monitor() {
        return monitor;
    }

    public String text() {
        return text;
    }

    /** Why the task failed, or null. */
    public String failure() {
        return failure;
    }

    private void run(String taskString) {
        try {
            Object parsed = ClassOption.cliStringToObject(taskString, MainTask.class, null);
            if (!(parsed instanceof Task)) {
                throw new MiningException("a task string begins with a task, such as LearnModel");
            }
            ((MainTask) parsed).prepareForUse();
            Object result = ((Task) parsed).doTask(monitor, null);
            StringBuilder out = new StringBuilder();
            if (result instanceof Measurement[]) {
                Measurement.getMeasurementsDescription((Measurement[]) result, out, 0);
            } else {
                out.append(result);
            }
            text = out.toString();
        } catch (Throwable error) {
            failure = explain(error);
        }
    }

    /** The chain of causes on one line, without the list of options that MOA adds at each level. */
    private static String explain(Throwable error) {
        List<String> causes = new ArrayList<>();
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof MiningException) {
                return cause.getMessage();
            }
            String message = cause.getMessage();
            boolean needsType = cause instanceof Error || cause instanceof NumberFormatException;
            if (message == null || needsType) {
                message = cause.toString();
            }
            causes.add(message.split("\\R", 2)[0].replaceFirst("[.:]$", ""));
        }
        return String.join(": ", causes);
    }
}
