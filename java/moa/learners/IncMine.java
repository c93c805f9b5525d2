package moa.learners;

import com.github.javacliparser.FlagOption;
import com.github.javacliparser.FloatOption;
import moa.capabilities.ImmutableCapabilities;

/** IncMine, under the name that Java programs import. */
public class IncMine extends AbstractLearner {
    private static final long serialVersionUID = 1L;

    public FloatOption relaxationRateOption = new FloatOption("relaxationRate", 'r',
            "An itemset is followed once it reaches this share of minSupport in a segment.", 0.5);

    public FlagOption adaptiveOption = new FlagOption("adaptive", 'a',
            "Shrink the window on drift, and let it grow back to windowSize.");

    public IncMine() {
        super("IncMine");
    }

    @Override
    public String getPurposeString() {
        return "Approximate frequent closed itemsets of a sliding window (Cheng, Ke and Ng 2008).";
    }

    /** The GUI lists {@link moa.classifiers.IncMine} in its place. */
    @Override
    public ImmutableCapabilities defineImmutableCapabilities() {
        boolean isListed = getClass() != IncMine.class;
        return isListed ? super.defineImmutableCapabilities() : new ImmutableCapabilities();
    }
}
