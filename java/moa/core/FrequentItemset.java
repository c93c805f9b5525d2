package moa.core;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import moa.itemsets.Json;
import moa.itemsets.Remote;

/** A frequent itemset with its count. */
public final class FrequentItemset extends Itemset {
    private static final long serialVersionUID = 1L;

    private final int count;

    private FrequentItemset(String[] cells) {
        super(cells[0], cells[1]);
        count = Integer.parseInt(cells[2]);
    }

    /**
     * Every subset of these itemsets that reaches {@code minSupport} over their window, by falling
     * count.
     *
     * @param segmentLength is not needed, since the itemsets know the size of their window
     */
    public static List<FrequentItemset> getFIset(
            Iterator<SemiFCI> itemsets, double minSupport, int segmentLength) {
        List<String> stored = new ArrayList<>();
        long nTransactions = 0;
        int maxLength = 0;
        while (itemsets.hasNext()) {
            SemiFCI itemset = itemsets.next();
            stored.add(
                    "[" + Json.quote(itemset.packed) + "," + itemset.getApproximateSupport() + "]");
            nTransactions = itemset.nTransactions;
            maxLength = itemset.maxLength;
        }
        String table = Remote.text(Remote.callOnce(
                "frequent", Json.array(stored), minSupport, nTransactions, maxLength));
        List<FrequentItemset> frequent = new ArrayList<>();
        for (String line : table.isEmpty() ? new String[0] : table.split("\n")) {
            frequent.add(new FrequentItemset(line.split("\t")));
        }
        return frequent;
    }

    /** The count. */
    public int getSupport() {
        return count;
    }

    @Override
    public String toString() {
        return super.toString() + ":" + count;
    }
}
