import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import moa.options.ClassOption;
import moa.tasks.FailedTaskReport;
import moa.tasks.MainTask;
import moa.tasks.ResultPreviewListener;
import moa.tasks.TaskThread;

/**
 * Runs each input line as a task on a thread of its own, as the GUI does, and prints the status,
 * the result and a dot. The line "cancel" cancels every running task. A task after "preview " is
 * asked for a preview before it starts and as often as it can give one; the listener prints each
 * on the task's thread, as the GUI's does, and they follow the result.
 */
public class Tasks {
    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        List<TaskThread> threads = new ArrayList<>();
        for (String line; (line = input.readLine()) != null; ) {
            if (line.equals("cancel")) {
                threads.forEach(TaskThread::cancelTask);
                continue;
            }
            try {
                boolean isPreviewed = line.startsWith("preview ");
                line = line.replaceFirst("^preview ", "");
                MainTask task =
                        (MainTask) ClassOption.cliStringToObject(line, MainTask.class, null);
                task.prepareForUse();
                TaskThread thread = new TaskThread((MainTask) task.copy());
                threads.removeIf(TaskThread::isComplete);
                threads.add(thread);
                StringBuffer previews = new StringBuffer();
                thread.addTaskCompletionListener(ended -> report(ended, previews));
                if (isPreviewed) {
                    keepPreviewing(thread, previews);
                }
                thread.start();
            } catch (Exception error) {
                System.out.println("refused\n" + error + "\n.");
            }
        }
    }

    private static void keepPreviewing(TaskThread thread, StringBuffer previews) {
        ResultPreviewListener printer = () -> {
            Object preview = thread.getLatestResultPreview();
            if (preview != null && !thread.isComplete()) {
                previews.append("\f").append(preview);
            }
        };
        thread.getPreview(printer);
        new Thread(() -> {
            while (!thread.isComplete()) {
                thread.getPreview(printer);
                LockSupport.parkNanos(100_000);
            }
        }).start();
    }

    private static void report(TaskThread thread, StringBuffer previews) {
        Object result = thread.getFinalResult();
        if (result instanceof FailedTaskReport) {
            result = ((FailedTaskReport) result).getFailureReason().getMessage();
        }
        System.out.println(thread.getCurrentStatusString() + "\n" + result + previews + "\n.");
    }
}
