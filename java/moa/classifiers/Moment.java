package moa.classifiers;

import moa.learners.AbstractLearner;

public class Moment extends AbstractLearner {
    private static final long serialVersionUID = 1L;

    public Moment() {
        super("Moment");
    }

    @Override
    public String getPurposeString() {
        return "Exact closed itemsets after every transaction, from a closed enumeration tree.";
    }
}
