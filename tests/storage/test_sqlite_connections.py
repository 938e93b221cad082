from memhold.storage.table.sqlite_connections import Connections


def test_a_connection_left_in_a_transaction_is_not_lent_again(tmp_path):
    (file := tmp_path / "test.db").touch()
    connections = Connections(file)
    with connections.borrow() as database:
        database.execute("CREATE TABLE notes (text)")
        database.execute("BEGIN")
        database.execute("INSERT INTO notes VALUES ('never committed')")
    with connections.transaction() as database:
        assert database.execute("SELECT * FROM notes").fetchall() == []
    connections.close()
