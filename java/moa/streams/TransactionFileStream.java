package moa.streams;

import com.github.javacliparser.FileOption;
import com.github.javacliparser.FlagOption;
import com.github.javacliparser.IntOption;
import com.github.javacliparser.StringOption;
import moa.itemsets.PythonStream;

/** Any file that {@code incmine.read_transactions} reads, with the options of that function. */
public class TransactionFileStream extends PythonStream {
    private static final long serialVersionUID = 1L;

    public FileOption fileOption = new FileOption("file", 'f',
            "The file. An evident layout needs no other option.", null, null, false);

    public StringOption formatOption = new StringOption("format", 'F',
            "The layout, where it is not evident: fimi, spmf, zaki, baskets, long, onehot,"
            + " categorical, jsonl or arff.", "");

    public StringOption keyOption = new StringOption("key", 'k',
            "The columns of the receipt, with commas: rows that share them form a basket.", "");

    public StringOption itemOption = new StringOption("item", 'i',
            "The columns that hold the items, with commas.", "");

    public StringOption quantityOption = new StringOption("quantity", 'q',
            "A column in which zero or less means that the item was not bought.", "");

    public StringOption ignoreOption = new StringOption("ignore", 'g',
            "Columns to leave out, with commas.", "");

    public StringOption excludeOption = new StringOption("exclude", 'x',
            "Items to leave out, with commas.", "");

    public FlagOption mergeKeysOption = new FlagOption("mergeKeys", 'm',
            "Let one key span several days or shops.");

    public StringOption timeOption = new StringOption("time", 't',
            "The column of the timestamp, or those of a date and a time of day.", "");

    public StringOption dateOrderOption = new StringOption("dateOrder", 'd',
            "dmy, mdy or ymd, for dates that do not show it.", "");

    public StringOption timezoneOption = new StringOption("timezone", 'z',
            "The zone of the times that name none.", "");

    public StringOption groupByTimeOption = new StringOption("groupByTime", 'G',
            "Make one transaction of the rows in each period, such as 5m.", "");

    public IntOption maxItemsOption = new IntOption("maxItems", 'n',
            "Split a longer transaction into even parts (-1 = no limit).", -1);

    public StringOption separatorOption = new StringOption("separator", 's',
            "What separates cells: a character, tab or space.", "");

    public StringOption itemSeparatorOption = new StringOption("itemSeparator", 'S',
            "What separates the items within one cell.", "");

    public FlagOption headerOption = new FlagOption("header", 'h',
            "The first row names the columns.");

    public FlagOption noHeaderOption = new FlagOption("noHeader", 'H',
            "The first row is data.");

    public IntOption skipLinesOption = new IntOption("skipLines", 'l',
            "Lines to pass over at the top (-1 = find out).", -1);

    public StringOption encodingOption = new StringOption("encoding", 'e',
            "That of a text file, such as cp1252, if it is not UTF-8.", "");

    public StringOption whereOption = new StringOption("where", 'w',
            "Keep only some rows: COLUMN=VALUE or COLUMN!=VALUE, with semicolons.", "");

    public StringOption binsOption = new StringOption("bins", 'b',
            "How to cut measurements: 5, age=5 or age=18,30,65, with semicolons.", "");

    public StringOption sheetOption = new StringOption("sheet", 'E',
            "The sheet of a workbook, by name or number.", "");

    public TransactionFileStream() {
        super("TransactionFileStream");
    }

    public TransactionFileStream(String path) {
        this();
        fileOption.setValue(path);
    }

    @Override
    public String getPurposeString() {
        return "Baskets from a FIMI, SPMF, Zaki, CSV, Excel, JSON, Parquet, Arrow or ARFF file.";
    }
}
