package moa.core;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** A stored itemset with its counts, newest segment first. As in 2012, a "support" is a count. */
public final class SemiFCI extends Itemset {
    private static final long serialVersionUID = 1L;

    /** The transactions in the window that the counts come from. */
    final long nTransactions;
    /** The learner's maximum length, or 0. A longer itemset stands for its subsets within it. */
    final int maxLength;
    private final int[] counts;

    private SemiFCI(String[] cells, String[] head) {
        super(cells[0], cells[1]);
        nTransactions = Long.parseLong(head[0]);
        maxLength = Integer.parseInt(head[1]);
        counts = Arrays.stream(cells[2].split(",")).mapToInt(Integer::parseInt).toArray();
    }

    /** Reads the answer to the operation {@code table}. */
    public static List<SemiFCI> parse(String table) {
        String[] lines = table.split("\n");
        String[] head = lines[0].split(" ");
        List<SemiFCI> itemsets = new ArrayList<>();
        for (int i = 1; i < lines.length; i++) {
            itemsets.add(new SemiFCI(lines[i].split("\t"), head));
        }
        return itemsets;
    }

    /** One count for each segment; miners other than IncMine have one for the whole window. */
    public int[] getSupports() {
        return counts.clone();
    }

    public int currentSupport() {
        return counts[0];
    }

    public int getApproximateSupport() {
        return getApproximateSupport(counts.length - 1);
    }

    /** The sum of the counts at positions 0 to k. */
    public int getApproximateSupport(int k) {
        return Arrays.stream(counts, 0, k + 1).sum();
    }

    /** The position, from 0, of the oldest count that is not zero. */
    public int getKValue() {
        int k = counts.length - 1;
        while (k > 0 && counts[k] == 0) {
            k--;
        }
        return k;
    }

    @Override
    public String toString() {
        return super.toString() + "\t" + Arrays.stream(counts)
                .mapToObj(Integer::toString).collect(Collectors.joining(","));
    }
}
