import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import moa.options.ClassOption;
import moa.tasks.FailedTaskReport;
import moa.tasks.MainTask;
import moa.tasks.TaskThread;

/**
 * Runs each input line as a task on a thread of its own, as the GUI does, and prints the status,
 * the result and a dot. The line "cancel" cancels every running task.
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
                MainTask task =
                        (MainTask) ClassOption.cliStringToObject(line, MainTask.class, null);
                task.prepareForUse();
                TaskThread thread = new TaskThread((MainTask) task.copy());
                threads.removeIf(TaskThread::isComplete);
                threads.add(thread);
                thread.addTaskCompletionListener(Tasks::report);
                thread.start();
            } catch (Exception error) {
                System.out.println("refused\n" + error + "\n.");
            }
        }
    }

    private static void report(TaskThread thread) {
        Object result = thread.getFinalResult();
        if (result instanceof FailedTaskReport) {
            result = ((FailedTaskReport) result).getFailureReason().getMessage();
        }
        System.out.println(thread.getCurrentStatusString() + "\n" + result + "\n.");
    }
}
