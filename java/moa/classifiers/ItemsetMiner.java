package moa.classifiers;

import moa.core.Measurement;
import moa.evaluation.ItemsetEvaluator;

/**
 * A learner of frequent itemsets. It passes for a classifier, and lives in this package, because
 * LearnModel, the Classification tab and MOA's short names accept nothing else.
 */
public interface ItemsetMiner extends Classifier, MultiClassClassifier {
    /** Measures every slide from now on. Gives the number of transactions in a segment. */
    int startEvaluation(ItemsetEvaluator evaluator);

    /**
     * The next row of the learning curve.
     *
     * @param javaSeconds the CPU time that the task has used in Java
     * @param isLast whether an unfinished segment is to be measured as a slide
     */
    Measurement[] evaluate(double javaSeconds, boolean isLast);

    /** Compares {@code measureByteSize}, but gives up if the task is cancelled. */
    boolean isLargerThan(long nBytes);

    void endEvaluation();
}
