import java.awt.Component;
import java.awt.Container;
import java.awt.Rectangle;
import java.awt.Robot;
import java.awt.Window;
import java.awt.event.MouseEvent;
import java.awt.event.WindowEvent;
import java.io.File;
import java.nio.file.Files;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import javax.imageio.ImageIO;
import javax.swing.JButton;
import javax.swing.JComboBox;
import javax.swing.JDialog;
import javax.swing.JFileChooser;
import javax.swing.JFrame;
import javax.swing.JLabel;
import javax.swing.JMenuItem;
import javax.swing.JSpinner;
import javax.swing.JTable;
import javax.swing.JTextArea;
import javax.swing.JTextField;
import javax.swing.MenuSelectionManager;
import javax.swing.SwingUtilities;

/**
 * Works MOA's real window through its own buttons and dialogs. As a Java agent it joins the very
 * commands that a user types. Its folder holds the tasks to enter, and receives the results.
 */
public class Gui {
    private static File folder;
    private static JFrame frame;

    public static void premain(String path) {
        folder = new File(path);
        Thread driver = new Thread(Gui::drive);
        driver.setDaemon(true);
        driver.start();
    }

    private static void drive() {
        try {
            frame = await(() -> (JFrame) top());
            onSwing(() -> { frame.setBounds(0, 0, 1280, 800); return null; });

            enter("first.task");
            runAndExport("first");

            enter("large.task");
            click(frame, "Run");
            await(() -> find(frame, JTextArea.class, text -> text.getText().contains("# Preview")
                    && text.getText().contains("most frequent")));
            photograph("preview");
            click(frame, "Pause");
            awaitStatus("paused");
            click(frame, "Resume");
            awaitStatus("running");
            click(frame, "Refresh");
            click(frame, "Cancel");
            awaitStatus("cancelled");

            configure("LearnModel", "maxInstances", 20_500);
            runAndExport("model");
            configure("LearnEvaluateModel", "instanceLimit", 88_000);
            runAndExport("curve");

            configure("LearnEvaluateModel", "instanceLimit", -1);
            click(frame, "Run");
            await(() -> find(frame, JTable.class, table -> table.getColumnCount() > 8
                    && table.getRowCount() > 88)); // a preview, longer than the last curve
            frame.dispatchEvent(new WindowEvent(frame, WindowEvent.WINDOW_CLOSING));
        } catch (Throwable error) {
            error.printStackTrace();
            photograph("failure");
            System.exit(1);
        }
    }

    /** Types a task string into the dialog behind a right click on the task's line. */
    private static void enter(String file) throws Exception {
        String task = Files.readString(new File(folder, file).toPath());
        JTextField line = await(() -> find(frame, JTextField.class, each -> !each.isEditable()));
        Window dialog = open(frame, () -> SwingUtilities.invokeLater(() -> {
            line.dispatchEvent(new MouseEvent(
                    line, MouseEvent.MOUSE_CLICKED, 0, 0, 9, 9, 1, false, MouseEvent.BUTTON3));
            MenuSelectionManager menus = MenuSelectionManager.defaultManager();
            JMenuItem item = find(menus.getSelectedPath()[0].getComponent(), JMenuItem.class,
                    each -> each.getText().startsWith("Enter configuration"));
            menus.clearSelectedPath();
            item.doClick();
        }));
        onSwing(() -> { find(dialog, JTextField.class, any -> true).setText(task); return null; });
        accept(dialog);
        await(() -> line.getText().contains("ZakiFileStream") ? line : null);
    }

    /** Chooses the task with IncMine on generated baskets, and sets pairs of option and value. */
    private static void configure(String task, Object... settings) throws Exception {
        Window dialog = open(frame, () -> click(frame, "Configure"));
        choose(dialog, "moa.tasks." + task);
        for (int i = 0; i < settings.length; i += 2) {
            set(dialog, (String) settings[i], settings[i + 1]);
        }
        Window learner = open(dialog, () -> click(editor(dialog, "learner"), "Edit"));
        choose(learner, "moa.classifiers.IncMine");
        set(learner, "minSupport", 0.02);
        photograph("options");
        accept(learner);
        Window stream = open(dialog, () -> click(editor(dialog, "stream"), "Edit"));
        choose(stream, "moa.streams.generators.QuestGenerator");
        accept(stream);
        accept(dialog);
    }

    private static void runAndExport(String name) throws Exception {
        JButton run = button(frame, "Run");
        onSwing(() -> {
            run.doClick();
            // After a slow start, auto refresh has asked for a preview before the first instance.
            find(frame, JButton.class, each -> "Refresh".equals(each.getText())).doClick(0);
            return null;
        });
        awaitStatus("completed");
        await(() -> find(frame, JLabel.class, label -> "Final result".equals(label.getText())));
        photograph(name);
        Window dialog = open(frame, () -> click(frame, "Export as .txt file..."));
        File file = new File(folder, name + ".txt");
        onSwing(() -> {
            JFileChooser chooser = find(dialog, JFileChooser.class, any -> true);
            chooser.setSelectedFile(file);
            chooser.approveSelection();
            return null;
        });
        await(() -> file.length() > 0 ? file : null);
    }

    /** Chooses a class, after printing those of ours that the list offers. */
    private static void choose(Window dialog, String name) throws Exception {
        Class<?> wanted = Class.forName(name);
        onSwing(() -> {
            JComboBox<?> list = find(dialog, JComboBox.class, any -> true);
            for (int i = 0; i < list.getItemCount(); i++) {
                Class<?> offered = (Class<?>) list.getItemAt(i);
                String file = offered.getSimpleName() + ".class";
                if (offered.getResource(file).toString().contains("IncMine.jar")) {
                    System.out.println(offered.getName());
                }
            }
            list.setSelectedItem(wanted);
            return null;
        });
    }

    private static void set(Window dialog, String option, Object value) throws Exception {
        Container editor = editor(dialog, option);
        onSwing(() -> { find(editor, JSpinner.class, any -> true).setValue(value); return null; });
    }

    /** The component that follows an option's label. */
    private static Container editor(Window dialog, String option) throws Exception {
        return await(() -> {
            JLabel label = find(dialog, JLabel.class, each -> option.equals(each.getText()));
            Container panel = label.getParent();
            return (Container) panel.getComponent(panel.getComponentZOrder(label) + 1);
        });
    }

    private static void awaitStatus(String status) throws Exception {
        await(() -> {
            JTable tasks = find(frame, JTable.class,
                    table -> table.getRowCount() > 0 && table.getColumnName(1).equals("status"));
            Object now = tasks == null ? null : tasks.getValueAt(0, 1);
            if ("failed".equals(now)) {
                throw new AssertionError("the task has failed");
            }
            return status.equals(now) ? now : null;
        });
    }

    private interface Step {
        void run() throws Exception;
    }

    private static Window open(Window owner, Step step) throws Exception {
        step.run();
        return await(() -> top() == owner ? null : top());
    }

    private static void accept(Window dialog) throws Exception {
        click(dialog, "OK");
        await(() -> dialog.isShowing() ? null : dialog);
    }

    private static JButton button(Container parent, String text) throws Exception {
        return await(() -> find(parent, JButton.class,
                each -> text.equals(each.getText()) && each.isEnabled()));
    }

    private static void click(Container parent, String text) throws Exception {
        // A modal dialog would not let the click return.
        SwingUtilities.invokeLater(button(parent, text)::doClick);
    }

    private static Window top() {
        Window top = null;
        for (Window window : Window.getWindows()) {
            if (window.isShowing() && (window instanceof JFrame || window instanceof JDialog)) {
                top = window;
            }
        }
        return top;
    }

    private static <T extends Component> T find(
            Component parent, Class<T> type, Predicate<T> test) {
        if (type.isInstance(parent) && parent.isShowing() && test.test(type.cast(parent))) {
            return type.cast(parent);
        }
        for (Component child :
                parent instanceof Container ? ((Container) parent).getComponents() : new Component[0]) {
            T found = find(child, type, test);
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private static <T> T await(Callable<T> look) throws Exception {
        for (long end = System.nanoTime() + 180_000_000_000L; System.nanoTime() < end;
                Thread.sleep(30)) {
            T found = onSwing(look);
            if (found != null) {
                return found;
            }
        }
        throw new AssertionError("waited in vain");
    }

    private static <T> T onSwing(Callable<T> job) throws Exception {
        FutureTask<T> task = new FutureTask<>(job);
        SwingUtilities.invokeLater(task);
        return task.get();
    }

    private static void photograph(String name) {
        try {
            Robot robot = new Robot();
            robot.waitForIdle();
            ImageIO.write(robot.createScreenCapture(new Rectangle(1280, 800)),
                    "png", new File(folder, name + ".png"));
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }
}
