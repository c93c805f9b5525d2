package moa.learners;

import com.yahoo.labs.samoa.instances.Instance;
import moa.classifiers.AbstractClassifier;
import moa.core.Measurement;
import moa.itemsets.MiningException;

/** What LearnModel shows of a running miner. MOA wants a classifier; this holds only a text. */
final class ModelPreview extends AbstractClassifier {
    private static final long serialVersionUID = 1L;

    private final String text;

    ModelPreview(String text) {
        this.text = text;
    }

    @Override
    public void getDescription(StringBuilder out, int indent) {
        getModelDescription(out, indent);
    }

    @Override
    public void getModelDescription(StringBuilder out, int indent) {
        out.append(text);
    }

    @Override
    public void trainOnInstanceImpl(Instance instance) {
        throw noModel();
    }

    @Override
    public double[] getVotesForInstance(Instance instance) {
        throw noModel();
    }

    @Override
    public void resetLearningImpl() {
        throw noModel();
    }

    @Override
    protected Measurement[] getModelMeasurementsImpl() {
        return new Measurement[0];
    }

    @Override
    public boolean isRandomizable() {
        return false;
    }

    private static MiningException noModel() {
        return new MiningException("a preview holds no model: use the task's final result");
    }
}
