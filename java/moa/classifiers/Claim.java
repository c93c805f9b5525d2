package moa.classifiers;

import com.github.javacliparser.FloatOption;
import moa.learners.AbstractLearner;

public class Claim extends AbstractLearner {
    private static final long serialVersionUID = 1L;

    public FloatOption epsilonOption = new FloatOption("epsilon", 'e',
            "The width of the intervals within which supports count as equal.", 0.01);

    public Claim() {
        super("Claim");
    }

    @Override
    public String getPurposeString() {
        return "Relaxed closed itemsets after every transaction: a smaller, approximate summary.";
    }
}
