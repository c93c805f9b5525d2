package moa.evaluation;

public final class BasicItemsetEvaluator extends ItemsetEvaluator {
    private static final long serialVersionUID = 1L;

    @Override
    public String getPurposeString() {
        return "Counts the itemsets, and those added and removed, without precision and recall.";
    }
}
