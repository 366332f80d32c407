package io.reliablemessaging.internal.store;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the systems that have their tables beside this one's. */
public final class Systems {

  private static final Pattern TELLTALE = Pattern.compile("([a-z][a-z0-9_]{0,29})_transfer_out");

  private Systems() {}

  /** Their names, this system's included. */
  public static List<String> names(Sql sql) throws SQLException {
    Connection connection = sql.connection();
    String pattern =
        connection.getMetaData().storesUpperCaseIdentifiers() ? "%TRANSFER_OUT" : "%transfer_out";
    List<String> names = new ArrayList<>();
    try (ResultSet tables =
        connection
            .getMetaData()
            .getTables(connection.getCatalog(), connection.getSchema(), pattern, null)) {
      while (tables.next()) {
        Matcher name = TELLTALE.matcher(tables.getString("TABLE_NAME").toLowerCase(Locale.ROOT));
        if (name.matches()) {
          names.add(name.group(1));
        }
      }
    }
    return names;
  }
}
