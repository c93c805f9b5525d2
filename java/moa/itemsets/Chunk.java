package moa.itemsets;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;

/**
 * Transactions on their way to Python, in Arrow's {@code list<int32>} layout.
 *
 * <p>A value from 0 up is that integer item; value v below 0 is the item {@code labels[~v]}.
 * Labels are JSON, and each chunk has its own, so that none is kept longer than it is needed.
 */
final class Chunk implements Remote.Data, Serializable {
    private static final long serialVersionUID = 1L;

    /** The number of transactions in the stream before this chunk. */
    long first;
    int nRows;
    int nValues;
    final ArrayList<String> labels = new ArrayList<>();

    private final HashMap<String, Integer> codes = new HashMap<>();
    private int[] offsets = new int[1];
    private int[] values = new int[0];

    void clear(long newFirst) {
        first = newFirst;
        nRows = 0;
        nValues = 0;
        labels.clear();
        codes.clear();
    }

    /** Begins a transaction of at most {@code length} items, in place of an unfinished one. */
    void beginRow(int length) {
        nValues = offsets[nRows];
        if (nValues + length > values.length) {
            values = Arrays.copyOf(values, 2 * (nValues + length));
        }
        if (nRows + 1 == offsets.length) {
            offsets = Arrays.copyOf(offsets, 2 * offsets.length);
        }
    }

    void add(int item) {
        values[nValues++] = item;
    }

    void add(String label) {
        Integer code = codes.get(label);
        if (code == null) {
            code = labels.size();
            codes.put(label, code);
            labels.add(label);
        }
        add(~code);
    }

    void endRow() {
        offsets[++nRows] = nValues;
    }

    @Override
    public int size() {
        return Integer.BYTES * (nRows + 1 + offsets[nRows]);
    }

    @Override
    public void writeTo(ByteBuffer buffer) {
        buffer.asIntBuffer().put(offsets, 0, nRows + 1).put(values, 0, offsets[nRows]);
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        ObjectOutputStream.PutField fields = out.putFields();
        fields.put("first", first);
        fields.put("nRows", nRows);
        fields.put("nValues", nValues);
        fields.put("labels", labels);
        fields.put("codes", codes);
        fields.put("offsets", Arrays.copyOf(offsets, nRows + 1));
        fields.put("values", Arrays.copyOf(values, nValues));
        out.writeFields();
    }
}
