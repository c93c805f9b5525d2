package moa.tasks;

import com.github.javacliparser.FileOption;
import com.github.javacliparser.IntOption;
import com.yahoo.labs.samoa.instances.Instance;
import java.io.File;
import java.io.FileWriter;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import moa.capabilities.Capability;
import moa.capabilities.ImmutableCapabilities;
import moa.classifiers.ItemsetMiner;
import moa.core.ObjectRepository;
import moa.core.TimingUtils;
import moa.evaluation.ItemsetEvaluator;
import moa.evaluation.LearningEvaluation;
import moa.evaluation.preview.LearningCurve;
import moa.itemsets.MiningException;
import moa.options.ClassOption;
import moa.streams.ExampleStream;

/** Trains an itemset miner, and collects the rows that Python measures into a learning curve. */
public class LearnEvaluateModel extends ClassificationMainTask {
    private static final long serialVersionUID = 1L;

    /** MOA draws a preview on the task's thread, so a long curve is thinned for it. */
    private static final int MOST_PREVIEW_ROWS = 500;

    public ClassOption learnerOption = new ClassOption("learner", 'l',
            "The itemset miner to train.", ItemsetMiner.class, "IncMine");

    public ClassOption streamOption = new ClassOption("stream", 's',
            "The stream to learn from.", ExampleStream.class, "generators.RandomTreeGenerator");

    public ClassOption evaluatorOption = new ClassOption("evaluator", 'e',
            "What to measure.", ItemsetEvaluator.class, "ExactItemsetEvaluator");

    public IntOption instanceLimitOption = new IntOption("instanceLimit", 'i',
            "The most instances to learn (-1 = no limit).", 100000000, -1, Integer.MAX_VALUE);

    public IntOption timeLimitOption = new IntOption("timeLimit", 't',
            "The most seconds to run (-1 = no limit).", -1, -1, Integer.MAX_VALUE);

    public IntOption sampleFrequencyOption = new IntOption("sampleFrequency", 'f',
            "The instances between two rows of the curve (0 = a row for every segment).",
            0, 0, Integer.MAX_VALUE);

    public IntOption maxMemoryOption = new IntOption("maxMemory", 'b',
            "Stop at a model of more bytes (-1 = no limit).", -1, -1, Integer.MAX_VALUE);

    public IntOption memCheckFrequencyOption = new IntOption("memCheckFrequency", 'q',
            "The instances between two checks of maxMemory.", 100000, 1, Integer.MAX_VALUE);

    public FileOption dumpFileOption = new FileOption("dumpFile", 'd',
            "A CSV file to which each row is appended as it comes.", null, "csv", true);

    @Override
    public String getPurposeString() {
        return "Mines frequent itemsets from a stream and measures the miner."
                + " The plot shows recall as Accuracy.";
    }

    @Override
    public Class<?> getTaskResultType() {
        return LearningCurve.class;
    }

    @Override
    protected Object doMainTask(TaskMonitor monitor, ObjectRepository repository) {
        File file = dumpFileOption.getFile();
        try (Writer dump = file == null ? null : new FileWriter(file, true)) {
            return new Run(monitor, dump).toTheEnd();
        } catch (IOException error) {
            throw new MiningException("cannot write the dump file: " + error.getMessage());
        } catch (CancellationException cancelled) {
            return null;
        }
    }

    @Override
    public ImmutableCapabilities defineImmutableCapabilities() {
        return new ImmutableCapabilities(Capability.VIEW_STANDARD, Capability.VIEW_LITE);
    }

    private final class Run {
        private final ItemsetMiner miner = (ItemsetMiner) getPreparedClassOption(learnerOption);
        private final ExampleStream<?> stream =
                (ExampleStream<?>) getPreparedClassOption(streamOption);
        private final LearningCurve curve = newCurve();
        /** Every {@code previewStep}th row: MOA's plot takes the rows to be evenly spaced. */
        private final List<LearningEvaluation> previewRows = new ArrayList<>();
        private int previewStep = 1;
        private final long limit = noLimitIfNegative(instanceLimitOption.getValue());
        private final TaskMonitor monitor;
        private final Writer dump;
        private long cpuAtStart;
        private long nRead;
        private long nLearnt;
        private long nAtLastRow = -1;

        Run(TaskMonitor monitor, Writer dump) {
            this.monitor = monitor;
            this.dump = dump;
        }

        LearningCurve toTheEnd() throws IOException {
            monitor.setCurrentActivity("Evaluating miner...", -1);
            miner.setModelContext(stream.getHeader());
            int segmentLength = miner.startEvaluation(
                    (ItemsetEvaluator) getPreparedClassOption(evaluatorOption));
            int chosen = sampleFrequencyOption.getValue();
            int frequency = chosen == 0 ? segmentLength : chosen;
            TimingUtils.enablePreciseTiming();
            cpuAtStart = TimingUtils.getNanoCPUTimeOfCurrentThread();
            long start = System.nanoTime();
            long nanos = TimeUnit.SECONDS.toNanos(noLimitIfNegative(timeLimitOption.getValue()));
            boolean goesOn = hasMore();
            while (goesOn) {
                Instance instance = (Instance) stream.nextInstance().getData();
                miner.trainOnInstance(instance);
                boolean isLearnt = instance.weight() > 0;
                nLearnt += isLearnt ? 1 : 0;
                nRead++;
                goesOn = hasMore() && !(isLearnt && isTooLarge());
                if (nRead % INSTANCES_BETWEEN_MONITOR_UPDATES == 0) {
                    updateMonitor();
                    goesOn &= nanos == Long.MAX_VALUE || System.nanoTime() - start < nanos;
                }
                if (goesOn && isLearnt && nLearnt % frequency == 0) {
                    addRow(false);
                }
            }
            if (nLearnt > nAtLastRow) {
                addRow(true);
            }
            miner.endEvaluation();
            return curve;
        }

        private boolean hasMore() {
            return nRead < limit && stream.hasMoreInstances();
        }

        private boolean isTooLarge() {
            int most = maxMemoryOption.getValue();
            boolean isDue = most >= 0 && nLearnt % memCheckFrequencyOption.getValue() == 0;
            if (!isDue || !miner.isLargerThan(most)) {
                return false;
            }
            System.err.println("incmine: stopped after " + nLearnt + " instances, past maxMemory");
            return true;
        }

        private void updateMonitor() {
            if (monitor.taskShouldAbort()) {
                throw new CancellationException();
            }
            long remaining = stream.estimatedRemainingInstances();
            double total = remaining < 0 ? limit : Math.min(limit, nRead + remaining);
            monitor.setCurrentActivityFractionComplete(
                    total >= Long.MAX_VALUE ? -1 : nRead / total);
            if (monitor.resultPreviewRequested()) {
                LearningCurve preview = newCurve();
                previewRows.forEach(preview::insertEntry);
                monitor.setLatestResultPreview(previewRows.isEmpty() ? null : preview);
            }
        }

        private void keepForPreview(LearningEvaluation row) {
            if (curve.numEntries() % previewStep == 0) {
                previewRows.add(row);
            }
            if (previewRows.size() == MOST_PREVIEW_ROWS) {
                for (int i = previewRows.size() - 2; i >= 0; i -= 2) {
                    previewRows.remove(i);
                }
                previewStep *= 2;
            }
        }

        private void addRow(boolean isLast) throws IOException {
            long cpu = TimingUtils.getNanoCPUTimeOfCurrentThread() - cpuAtStart;
            LearningEvaluation row = new LearningEvaluation(miner.evaluate(cpu / 1e9, isLast));
            curve.insertEntry(row);
            keepForPreview(row);
            nAtLastRow = nLearnt;
            if (dump != null) {
                String header = curve.numEntries() == 1 ? curve.headerToString() + "\n" : "";
                dump.write(header + curve.entryToString(curve.numEntries() - 1) + "\n");
                dump.flush();
            }
        }
    }

    private static LearningCurve newCurve() {
        return new LearningCurve("learning evaluation instances", LearnEvaluateModel.class);
    }

    private static long noLimitIfNegative(int limit) {
        return limit < 0 ? Long.MAX_VALUE : limit;
    }
}
