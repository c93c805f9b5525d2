package moa.classifiers;

import moa.learners.AbstractLearner;

public class CloStream extends AbstractLearner {
    private static final long serialVersionUID = 1L;

    public CloStream() {
        super("CloStream");
    }

    @Override
    public String getPurposeString() {
        return "Exact closed itemsets after every transaction; it keeps the infrequent ones too.";
    }
}
