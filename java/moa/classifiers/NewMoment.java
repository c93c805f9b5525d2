package moa.classifiers;

import moa.learners.AbstractLearner;

public class NewMoment extends AbstractLearner {
    private static final long serialVersionUID = 1L;

    public NewMoment() {
        super("NewMoment");
    }

    @Override
    public String getPurposeString() {
        return "Exact closed itemsets after every transaction, from bit-sequences.";
    }
}
