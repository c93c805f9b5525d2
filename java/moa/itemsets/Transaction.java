package moa.itemsets;

import com.yahoo.labs.samoa.instances.Attribute;
import com.yahoo.labs.samoa.instances.Instance;
import com.yahoo.labs.samoa.instances.SparseInstance;
import java.util.ArrayList;
import java.util.List;

/**
 * A set of items, read with {@code numValues} and {@code index}.
 *
 * <p>No header can list the items of a stream beforehand. Whatever reads a transaction as a row of
 * attributes (a filter, a classifier, an ARFF writer) would lose them in silence, and is refused.
 */
public final class Transaction extends SparseInstance {
    private static final long serialVersionUID = 1L;

    Transaction(double[] ones, int[] indices, int width) {
        super(1, ones, indices, width);
    }

    private Transaction(Transaction original) {
        super(original);
    }

    static MiningException refusal() {
        return new MiningException("a stream of transactions has items, not attributes and a"
                + " class, so MOA's filters, classifiers and ARFF writers cannot read it. Give it"
                + " to an itemset miner, directly or through ConceptDriftStream,"
                + " RecurrentConceptDriftStream, PartitioningStream or CacheShuffledStream.");
    }

    /** For Python, where capymoa hands it this instance. */
    public String itemsAsJson() {
        String[] labels = ((TransactionHeader) dataset()).labels;
        List<Object> items = new ArrayList<>();
        for (int i = 0; i < numValues(); i++) {
            items.add(labels == null ? index(i) : labels[index(i)]);
        }
        return Json.array(items);
    }

    @Override
    public Instance copy() {
        return new Transaction(this);
    }

    /** MOA's {@code toString} begins here too, and that is what its ARFF writers call. */
    @Override
    public int numAttributes() {
        throw refusal();
    }

    @Override
    public Attribute attribute(int index) {
        throw refusal();
    }

    @Override
    public double value(int index) {
        throw refusal();
    }

    @Override
    public double[] toDoubleArray() {
        throw refusal();
    }

    @Override
    public int classIndex() {
        throw refusal();
    }

    @Override
    public int numInputAttributes() {
        throw refusal();
    }
}
