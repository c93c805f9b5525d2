package moa.classifiers;

import com.github.javacliparser.FlagOption;
import moa.learners.AbstractLearner;

public class ExactMiner extends AbstractLearner {
    private static final long serialVersionUID = 1L;

    public FlagOption adaptiveOption = new FlagOption("adaptive", 'a',
            "Shrink the window on drift, and let it grow back to windowSize.");

    public ExactMiner() {
        super("ExactMiner");
    }

    @Override
    public String getPurposeString() {
        return "The true frequent closed itemsets of a window that slides by segments.";
    }
}
