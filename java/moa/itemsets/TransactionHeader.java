package moa.itemsets;

import com.yahoo.labs.samoa.instances.Attribute;
import com.yahoo.labs.samoa.instances.Instances;
import com.yahoo.labs.samoa.instances.InstancesHeader;
import java.util.Arrays;
import moa.core.InstanceExample;

/** Marks a sparse instance as a transaction: its indices are items, or positions in the labels. */
public final class TransactionHeader extends InstancesHeader {
    private static final long serialVersionUID = 1L;

    static final String RELATION = "incmine transactions";

    public static final TransactionHeader INTEGERS = new TransactionHeader(null);

    /** Items as JSON, or null where the indices are the items. */
    final String[] labels;

    TransactionHeader(String[] labels) {
        super(new Instances(RELATION, new Attribute[] {new Attribute("item")}, 0));
        setClassIndex(0);
        this.labels = labels;
    }

    /** The transaction of {@code items[from..to)}, which MOA wants ascending and distinct. */
    public InstanceExample transaction(int[] items, int from, int to) {
        int[] indices = Arrays.copyOfRange(items, from, to);
        for (int i = 1; i < indices.length; i++) {
            if (indices[i] <= indices[i - 1]) {
                indices = sortedSet(indices);
                break;
            }
        }
        double[] ones = new double[indices.length];
        Arrays.fill(ones, 1);
        int width = indices.length == 0 ? 1 : indices[indices.length - 1] + 1;
        Transaction instance = new Transaction(ones, indices, width);
        instance.setDataset(this);
        return new InstanceExample(instance);
    }

    @Override
    public int numClasses() {
        throw Transaction.refusal();
    }

    private static int[] sortedSet(int[] items) {
        Arrays.sort(items);
        int n = 1;
        for (int item : items) {
            if (item != items[n - 1]) {
                items[n++] = item;
            }
        }
        return n == items.length ? items : Arrays.copyOf(items, n);
    }
}
