package moa.learners;

import com.github.javacliparser.FloatOption;
import com.github.javacliparser.IntOption;
import com.github.javacliparser.MultiChoiceOption;
import com.github.javacliparser.StringOption;
import com.yahoo.labs.samoa.instances.Instance;
import com.yahoo.labs.samoa.instances.InstancesHeader;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CancellationException;
import moa.capabilities.Capability;
import moa.capabilities.ImmutableCapabilities;
import moa.classifiers.AbstractClassifier;
import moa.classifiers.Classifier;
import moa.classifiers.ItemsetMiner;
import moa.core.Measurement;
import moa.core.ObjectRepository;
import moa.core.SemiFCI;
import moa.evaluation.ItemsetEvaluator;
import moa.itemsets.Engine;
import moa.itemsets.Json;
import moa.itemsets.MiningException;
import moa.itemsets.Remote;
import moa.tasks.TaskMonitor;

/**
 * A MOA learner whose work is done by the Python miner of a given name. A subclass adds only the
 * options that are its own. Python checks the values, so that its messages are the only ones.
 *
 * <p>Any thread may read the model while another trains it; each waits for the other.
 */
public abstract class AbstractLearner extends AbstractClassifier implements ItemsetMiner {
    private static final long serialVersionUID = 1L;

    /** Of saved models. Format 1 has neither this number nor the options show and minConfidence. */
    private static final int FORMAT = 2;

    public IntOption windowSizeOption = new IntOption("windowSize", 'w',
            "The number of segments in the sliding window.", 10);

    public IntOption maxItemsetLengthOption = new IntOption("maxItemsetLength", 'm',
            "The most items in an itemset (-1 = no limit).", -1);

    public FloatOption minSupportOption = new FloatOption("minSupport", 's',
            "The share of the window, in (0, 1], that makes an itemset frequent.", 0.1);

    public IntOption fixedSegmentLengthOption = new IntOption("fixedSegmentLength", 'l',
            "The number of transactions in a segment.", 1000);

    public StringOption memoryLimitOption = new StringOption("memoryLimit", 'M',
            "The most memory that the miner may use, such as 512M or 4G.", "2G");

    public MultiChoiceOption showOption = newShowOption();

    public FloatOption minConfidenceOption = newMinConfidenceOption();

    private int format = FORMAT;
    private final String miner;
    private Engine engine;

    /** Those of the task which trains this learner. */
    private transient TaskMonitor monitor;
    private transient Thread taskThread;
    /** Between the two calls of {@link #setModelContext} that LearnModel makes. */
    private transient boolean isInTask;
    private transient boolean hasNewInstances;
    private transient String text;
    private transient String optionsOfText;
    private transient List<SemiFCI> table;

    protected AbstractLearner(String miner) {
        this.miner = miner;
    }

    private static MultiChoiceOption newShowOption() {
        return new MultiChoiceOption("show", 'o', "What the model's text lists.",
                new String[] {"stored", "closed", "frequent", "maximal", "rules", "best"},
                new String[] {
                    "IncMine's semi-FCIs with counts by segment, or another miner's closed itemsets",
                    "Frequent closed itemsets, with count and support",
                    "All frequent itemsets, with count and support",
                    "Maximal frequent itemsets, with count and support",
                    "Association rules that reach minConfidence",
                    "The 20 significant rules with the highest leverage, whatever their support"
                }, 0);
    }

    private static FloatOption newMinConfidenceOption() {
        return new FloatOption("minConfidence", 'c',
                "The least confidence, in [0, 1], of the rules that are shown.", 0.8);
    }

    @Override
    public synchronized void prepareForUseImpl(
            TaskMonitor taskMonitor, ObjectRepository repository) {
        monitor = taskMonitor;
        taskThread = Thread.currentThread();
        isInTask = false;
        super.prepareForUseImpl(taskMonitor, repository);
    }

    @Override
    public synchronized void resetLearningImpl() {
        if (engine != null) {
            engine.close();
        }
        engine = null;
        text = null;
        table = null;
    }

    /**
     * MOA has no call for the end of a stream, but LearnModel makes this one before and after it.
     * So this is where bad options, and errors in the last transactions, fail the task.
     */
    @Override
    public synchronized void setModelContext(InstancesHeader header) {
        modelContext = header;
        try {
            if (hasNewInstances || isInTask) {
                text(monitor);
                engine().park();
                hasNewInstances = false;
                isInTask = false;
            } else {
                isInTask = true;
                engine().read(monitor, "nbytes");
            }
        } catch (CancellationException cancelled) {
            return; // the task finds out from its monitor
        }
    }

    /** Unlike a classifier, a miner has use for an instance whose class is missing. */
    @Override
    public void trainOnInstance(Instance instance) {
        if (instance.weight() > 0) {
            trainOnInstanceImpl(instance);
        }
    }

    @Override
    public synchronized void trainOnInstanceImpl(Instance instance) {
        boolean isFull = engine().add(instance);
        trainingWeightSeenByModel++;
        hasNewInstances = true;
        text = null;
        table = null;
        try {
            // A cancelled task feeds a few more instances, and each would start the mining again.
            if (isFull && (monitor == null || !monitor.isCancelled())) {
                engine.handOver(monitor);
            }
        } catch (CancellationException cancelled) {
            return; // the task finds out from its monitor, and the instance is kept
        }
    }

    /**
     * LearnModel previews a learner by printing a copy, on its own thread and while it holds the
     * lock that Cancel needs. So that one copy is a short text, made beforehand.
     */
    @Override
    public synchronized Classifier copy() {
        boolean isPreview = Thread.currentThread() == taskThread && isInTask
                && monitor != null && monitor.resultPreviewRequested();
        return isPreview ? new ModelPreview(engine().preview(monitor)) : super.copy();
    }

    /** MOA's own heading is left out: every line is an itemset or begins with '#'. */
    @Override
    public void getDescription(StringBuilder out, int indent) {
        getModelDescription(out, indent);
    }

    @Override
    public synchronized void getModelDescription(StringBuilder out, int indent) {
        out.append(text(null));
    }

    @Override
    public long measureByteSize() {
        return (long) number("nbytes");
    }

    @Override
    public synchronized boolean isLargerThan(long nBytes) {
        return engine().read(monitor, "nbytes").getDouble() > nBytes;
    }

    @Override
    protected Measurement[] getModelMeasurementsImpl() {
        return new Measurement[] {
            new Measurement("number of approximate frequent closed itemsets", getNumFCIs())
        };
    }

    @Override
    public synchronized int startEvaluation(ItemsetEvaluator evaluator) {
        String name = Json.quote(evaluator.name());
        return (int) engine().read(monitor, "start_evaluation", name).getDouble();
    }

    @Override
    public synchronized Measurement[] evaluate(double javaSeconds, boolean isLast) {
        List<Measurement> row = new ArrayList<>();
        String lines = Remote.text(engine().read(monitor, "row", javaSeconds, isLast));
        for (String line : lines.split("\n")) {
            String[] cells = line.split("\t");
            row.add(new Measurement(cells[0], Double.parseDouble(cells[1])));
        }
        return row.toArray(new Measurement[0]);
    }

    @Override
    public synchronized void endEvaluation() {
        engine().park();
    }

    /** The stored itemsets, by falling count: IncMine's semi-FCIs, or the frequent closed ones. */
    public synchronized Iterator<SemiFCI> getApproximateFCIIterator() {
        if (table == null) {
            String lines = Remote.text(engine().read(null, "table"));
            table = Collections.unmodifiableList(SemiFCI.parse(lines));
        }
        return table.iterator();
    }

    public int getNumFCIs() {
        return (int) number("n_stored");
    }

    /** How many stored itemsets are new since additions or removals were last asked for. */
    public int getNAdded() {
        return (int) number("n_added");
    }

    /** How many stored itemsets have gone since additions or removals were last asked for. */
    public int getNRemoved() {
        return (int) number("n_removed");
    }

    /** The nanoseconds that the latest slide took; their mean, if one call held several. */
    public long getUpdateTime() {
        return (long) (1e9 * number("slide_seconds"));
    }

    @Override
    public double[] getVotesForInstance(Instance instance) {
        throw new MiningException(miner + " mines itemsets and predicts no class, so this task"
                + " cannot evaluate it. Use LearnEvaluateModel or LearnModel.");
    }

    /** A randomizable learner would lose -r to MOA. */
    @Override
    public boolean isRandomizable() {
        return false;
    }

    @Override
    public ImmutableCapabilities defineImmutableCapabilities() {
        return new ImmutableCapabilities(Capability.VIEW_STANDARD, Capability.VIEW_LITE);
    }

    private String text(TaskMonitor cancelledBy) {
        String options = Json.of(getOptions());
        if (text == null || !options.equals(optionsOfText)) {
            text = engine().modelText(cancelledBy, options);
            optionsOfText = options;
        }
        return text;
    }

    private synchronized double number(String operation) {
        return engine().read(null, operation).getDouble();
    }

    /** Options take effect at the first use after a reset; -M, -o and -c, at any time. */
    private Engine engine() {
        if (engine == null) {
            int segmentLength = Math.max(1, fixedSegmentLengthOption.getValue());
            engine = new Engine(miner, Json.of(getOptions()), segmentLength);
        }
        engine.setMemoryLimit(memoryLimitOption.getValue());
        return engine;
    }

    private synchronized void writeObject(ObjectOutputStream out) throws IOException {
        out.defaultWriteObject();
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        in.defaultReadObject();
        if (format > FORMAT) {
            throw new InvalidObjectException("the model was saved by a newer incmine (format "
                    + format + "), and this one reads up to format " + FORMAT);
        }
        if (format < 2) {
            showOption = newShowOption();
            minConfidenceOption = newMinConfidenceOption();
            config = null; // MOA's list of the options, which it then makes again
        }
        format = FORMAT;
    }
}
