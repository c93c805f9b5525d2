package moa.evaluation;

public final class ExactItemsetEvaluator extends ItemsetEvaluator {
    private static final long serialVersionUID = 1L;

    @Override
    public String getPurposeString() {
        return "Also mines each window exactly, for precision, recall and the error of the counts.";
    }
}
