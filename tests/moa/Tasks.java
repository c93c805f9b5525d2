import java.io.BufferedReader;
import java.io.InputStreamReader;
import moa.options.ClassOption;
import moa.tasks.FailedTaskReport;
import moa.tasks.MainTask;
import moa.tasks.TaskThread;

/**
 * Runs each input line as a task on a thread of its own, as the GUI does, and prints the status,
 * the result and a dot. The line "cancel" cancels the latest task.
 */
public class Tasks {
    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        TaskThread thread = null;
        for (String line; (line = input.readLine()) != null; ) {
            if (line.equals("cancel")) {
                thread.cancelTask();
                continue;
            }
            try {
                MainTask task = (MainTask) ClassOption.cliStringToObject(line, MainTask.class, null);
                task.prepareForUse();
                thread = new TaskThread((MainTask) task.copy());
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
