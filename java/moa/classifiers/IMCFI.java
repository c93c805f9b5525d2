package moa.classifiers;

import moa.learners.AbstractLearner;

public class IMCFI extends AbstractLearner {
    private static final long serialVersionUID = 1L;

    public IMCFI() {
        super("IMCFI");
    }

    @Override
    public String getPurposeString() {
        return "Exact closed itemsets after every transaction, from an ISTree.";
    }
}
